// The page of destinations: where alerts and events are sent.

import { link } from "../app/address.js";
import { call } from "../app/api.js";
import { ask } from "../ui/dialog.js";
import { button, h } from "../ui/dom.js";
import { checkbox, field, input, pair, select } from "../ui/forms.js";
import { empty } from "../ui/states.js";
import { shortTime } from "../ui/times.js";
import { counted, number } from "../ui/words.js";
import { BUCKET, routeOf } from "./form.js";
import { connectorsPage } from "./list.js";

const newSigningKey = () => `whsec_${btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(32))))}`;
const address = (label, more) => ["url", label, { type: "url", ...more }];
const HEADERS = [
  "headers",
  "Headers",
  {
    optional: true,
    rows: 2,
    hint: "One on each line, as Authorization: Bearer …",
    keptHint: "One on each line, as Name: value. The others stay, and a name with no value after its colon is removed.",
  },
];

const KINDS = {
  slack: { label: "Slack", sends: "alerts", about: "Alerts in a channel, through an incoming webhook.", secret: [["url", "Webhook address"]] },
  teams: { label: "Teams", sends: "alerts", about: "Alerts as cards, through a Workflows webhook.", secret: [["url", "Webhook address"]] },
  pagerduty: {
    label: "PagerDuty",
    sends: "alerts",
    about: "An incident for each alert, which follows its status.",
    config: [address("Address", { optional: true, hint: "Only for another service region, such as the EU." })],
    secret: [["routingKey", "Integration key"]],
  },
  email: { label: "E-mail", sends: "alerts", about: "Alerts by mail.", config: [["to", "To", { hint: "Addresses such as soc@example.com, with commas between." }]] },
  webhook: {
    label: "Webhook",
    about: "Signed alerts or events for a program of your own.",
    config: [address("Address")],
    secret: [["signingKey", "Signing key", { fresh: newSigningKey, hint: "Copy it to the receiver now. It is not shown again.", keptHint: "To rotate it, give the new key, a space and the old key." }], HEADERS],
  },
  splunk: {
    label: "Splunk",
    sends: "events",
    about: "Events to an HTTP Event Collector.",
    config: [
      address("Address", { placeholder: "https://splunk.example.com:8088" }),
      ["index", "Index", { optional: true }],
      ["serverName", "Name in its certificate", { optional: true, hint: "Splunk’s stock certificate has SplunkServerDefaultCert." }],
      ["caCertificate", "Authority of its certificate", { optional: true, rows: 2, hint: "In PEM. For the stock certificate, that is etc/auth/cacert.pem." }],
    ],
    secret: [["token", "Token"]],
  },
  datadog: {
    label: "Datadog",
    sends: "events",
    about: "Events as logs.",
    config: [address("Intake of your site", { optional: true, placeholder: "https://http-intake.logs.datadoghq.com" })],
    secret: [["apiKey", "API key"]],
  },
  otlp: { label: "OpenTelemetry", sends: "events", about: "Events as logs, by OTLP over HTTP.", config: [address("Address")], secret: [HEADERS] },
  s3: { label: "S3 archive", sends: "events", about: "Events as a table in a bucket, with signed checkpoints.", ...BUCKET },
};
const SEVERITIES = [["", "Any"], ["warning", "Warning"], ["error", "Error"], ["critical", "Critical"]];

function options(kind, destination) {
  const fixed = kind.sends ?? destination?.sends;
  const parts = {
    alerts: h("div", checkbox("Also alerts about an imported past", "historical", destination?.historical)),
    events: h(
      "div.form",
      field("Only events that match (optional)", input("search", destination?.search, { spellcheck: "false" })),
      checkbox("Also Timeline’s own records, such as changes to rules and holds", "systemRecords", destination?.systemRecords),
    ),
  };
  const show = (sends) => Object.entries(parts).forEach(([name, part]) => (part.hidden = name !== sends));
  show(fixed ?? "alerts");
  const onchange = (event) => show(event.target.value);
  const least = field("Least severity", select("minSeverity", SEVERITIES, destination?.minSeverity ?? ""));
  return [
    fixed ? input("sends", fixed, { type: "hidden" }) : field("Sends", select("sends", [["alerts", "Alerts"], ["events", "Events"]], "alerts", { onchange })),
    destination ? least : pair(least, field("Begin", select("from", [["now", "Now"], ["start", "At the start of the log"]], "now"))),
    Object.values(parts),
  ];
}

const body = ({ sends, from, minSeverity, search, systemRecords, historical }) => ({
  sends,
  from,
  minSeverity: minSeverity || null,
  search: (sends === "events" && search.trim()) || null,
  systemRecords: sends === "events" && Boolean(systemRecords),
  historical: sends === "alerts" && Boolean(historical),
});

const ROLE = { noun: "destination", route: "audit/destinations", kinds: KINDS, options, body };

const describe = ({ kind, sends, search, minSeverity }) => [
  `${KINDS[kind].label}: ${sends}`,
  minSeverity && `, ${minSeverity} or worse`,
  search && [" that match ", h("code", search)],
];

function progress({ id, sends, status: { behind, deliveredThrough, skipped, withheld, lastSuccessAt } }) {
  const records = link("events", { modules: "_system", resourceId: id, search: "action:skip_delivery" });
  return [
    behind ? `${counted(behind, ...(sends === "events" ? ["entry", "entries"] : ["change"]))} behind` : "Up to date",
    sends === "events" && h("div.muted", `Through entry ${number(deliveredThrough)}`),
    h("div.muted", lastSuccessAt ? ["Last sent ", shortTime(lastSuccessAt)] : "Nothing sent yet"),
    skipped > 0 && h("div", h("a", { href: records }, `${number(skipped)} passed over`)),
    withheld > 0 && h("div", h("a", { href: link("alerts", { historical: "true" }) }, `${counted(withheld, "historical alert")} withheld`)),
  ];
}

function resendButton(destination, reload) {
  const { name, sends, status } = destination;
  const about = `Everything from there on is sent again, as new messages. It has come to ${number(status.deliveredThrough)}.`;
  const from = input("from", 1, { type: "number", min: 1, max: status.deliveredThrough + 1, required: true });
  const content = field(sends === "events" ? "From entry" : "From change number", from, about);
  const submit = (values) => call("POST", `${routeOf(ROLE, destination)}/resend`, { body: { from: Number(values.from) } }).then(reload);
  return button("Send again", () => ask(`Send to ${name} again`, content, "Send again", submit), "quiet small", { "data-key": `resend ${destination.id}` });
}

export const destinationsPage = (pageSignal) =>
  connectorsPage(pageSignal, ROLE, {
    title: "Destinations",
    about: "Where alerts and events are sent. Erasure does not reach what was delivered.",
    none: empty("destinations", "Alerts reach nobody yet", "Send them to a chat, a pager or a mailbox, and events to a SIEM or an archive."),
    describe,
    progress,
    further: resendButton,
  });
