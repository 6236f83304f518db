// A page is `(signal) => ({ element, update(params) })`. The signal ends its work when the reader leaves.
// One without a group is not in the menu, and is reached by links.

import { keysPage } from "../access/keys.js";
import { accessLogPage } from "../access/log.js";
import { membersPage } from "../access/members.js";
import { terminalPage } from "../access/terminal.js";
import { alertsPage } from "../alerts/page.js";
import { destinationsPage } from "../connectors/destinations.js";
import { sourcesPage } from "../connectors/sources.js";
import { actorPage, addressPage } from "../counts/profile.js";
import { eventsPage } from "../events/page.js";
import { deadLettersPage } from "../governance/dead-letters.js";
import { erasurePage } from "../governance/erasure.js";
import { exportsPage } from "../governance/exports.js";
import { holdsPage } from "../governance/holds.js";
import { redactionPage } from "../governance/redaction.js";
import { retentionPage } from "../governance/retention.js";
import { integrityPage } from "../proof/page.js";
import { rulesPage } from "../rules/page.js";
import { timelinePage } from "../timeline/page.js";

/** @type {[group: string, name: string, title: string, build: Function, ...needsAny: string[]][]} */
const TABLE = [
  ["Investigate", "events", "Events", eventsPage, "read"],
  ["Investigate", "alerts", "Alerts", alertsPage, "read"],
  ["Investigate", "timeline", "Timeline", timelinePage, "read"],
  [null, "actor", "Actor", actorPage, "read"],
  [null, "address", "Address", addressPage, "read"],
  ["Prove", "integrity", "Integrity", integrityPage, "read"],
  ["Prove", "exports", "Exports", exportsPage, "export"],
  ["Connect", "sources", "Sources", sourcesPage, "administer"],
  ["Connect", "destinations", "Destinations", destinationsPage, "administer"],
  ["Govern", "rules", "Rules", rulesPage, "administer"],
  ["Govern", "retention", "Retention", retentionPage, "read", "administer"],
  ["Govern", "redaction", "Redaction", redactionPage, "administer"],
  ["Govern", "holds", "Legal holds", holdsPage, "administer"],
  ["Govern", "erasure", "Erasure", erasurePage, "administer"],
  ["Govern", "dead-letters", "Dead letters", deadLettersPage, "administer"],
  ["Access", "members", "Members", membersPage, "administer"],
  ["Access", "api-keys", "API keys", keysPage, "administer"],
  ["Access", "access-log", "Access log", accessLogPage, "oversee"],
  [null, "terminal", "Sign in a terminal", terminalPage, "read"],
];
export const PAGES = TABLE.map(([group, name, title, build, ...needsAny]) => ({ group, name, title, build, needsAny }));
