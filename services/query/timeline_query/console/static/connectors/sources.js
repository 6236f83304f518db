// The page of sources: the logs that Timeline pulls in, and those whose silence it notices.

import { link } from "../app/address.js";
import { may } from "../app/session.js";
import { dialog } from "../ui/dialog.js";
import { badge, button, h } from "../ui/dom.js";
import { field, input, pair, timeField } from "../ui/forms.js";
import { empty } from "../ui/states.js";
import { fromWallClock, shortTime, wallClock } from "../ui/times.js";
import { counted, duration, number } from "../ui/words.js";
import { bucketPreview, untilPreviewed } from "./bucket-preview.js";
import { BUCKET } from "./form.js";
import { connectorsPage } from "./list.js";
import { firstEvents } from "./reading.js";
import { upload } from "./upload.js";

const TOKEN = [["token", "Token"]];
const KINDS = {
  s3: { label: "S3 bucket", about: "CloudTrail, or any other log that can be imported.", ...BUCKET },
  okta: {
    label: "Okta",
    about: "The System Log, with the API token of a read-only admin.",
    config: [["url", "Address", { type: "url", placeholder: "https://example.okta.com" }]],
    secret: TOKEN,
  },
  github: {
    label: "GitHub",
    about: "The audit log, with an owner’s token that has read:audit_log.",
    config: [
      ["organization", "Organisation", { optional: true }],
      ["enterprise", "Enterprise", { optional: true, hint: "Give one of the two." }],
      ["url", "Address", { optional: true, type: "url", hint: "Only for Enterprise Server: https://HOST/api/v3" }],
    ],
    secret: TOKEN,
  },
  push: {
    label: "Pushed events",
    about: "An alert when a host, a cluster or an application stops sending.",
    isPushed: true,
    config: [
      ["module", "Module", { optional: true, placeholder: "kubernetes" }],
      ["search", "Search", { optional: true, hint: "For one host, such as resource.id:web-1" }],
    ],
  },
};

function options({ isPushed }, source) {
  const amount = (name, value, required) => input(name, value, { type: "number", min: 0, step: "any", required });
  const minutes = amount("silentAfterMinutes", source?.silentAfterMinutes, isPushed);
  const silence = field("Minutes of silence", minutes, `An alert is raised after so long.${isPushed ? "" : " Optional."}`);
  if (isPushed) return silence;
  return [
    pair(field("Seconds between polls", amount("pollSeconds", source?.pollSeconds ?? 60, true)), silence),
    timeField("Leave out events before", "since", source?.since),
    input("storedSince", source?.since, { type: "hidden" }),
  ];
}

const body = ({ name, pollSeconds, silentAfterMinutes, since, storedSince }, kind, source) => ({
  ...(kind === KINDS.s3 && !source && untilPreviewed(name)),
  ...(pollSeconds && { pollSeconds: Number(pollSeconds) }),
  silentAfterMinutes: Number(silentAfterMinutes) || null,
  // The field shows whole seconds, and another `since` would have the source read afresh.
  since: storedSince && fromWallClock(since) === fromWallClock(wallClock(storedSince)) ? storedSince : fromWallClock(since),
});

const tested = (answer, context) =>
  h("div.form", firstEvents(answer.events), context.connector.kind === "s3" && bucketPreview(ROLE, answer, context));

const ROLE = { noun: "source", route: "audit/sources", kinds: KINDS, options, body, tested };

function describe({ kind, config: { bucket, prefix, organization, enterprise, url, module, search } }) {
  const place = bucket ? `${bucket}/${prefix}` : (organization ?? enterprise ?? url ?? [module, search].filter(Boolean).join(" "));
  return [`${KINDS[kind].label}: `, h("code", place)];
}

function showPassedOver({ count, examples }) {
  const about = `${counted(count, "file")} gave neither an event nor a dead letter.${count > examples.length ? " These are the latest." : ""}`;
  const example = ({ name, reason }) => h("div", h("code", name), h("div.muted", reason));
  dialog("Passed over", () => h("div.form", h("p", about), examples.map(example)));
}

function progress({ status: { events, lastEventAt, lagSeconds, backfill, refused, passedOver, gaps, silentSince } }) {
  const reading = backfill && !backfill.done;
  return [
    silentSince && h("div", badge("bad", "silent"), " since ", shortTime(silentSince)),
    h("div", counted(events, "event")),
    lastEventAt && h("div.muted", "Last event ", shortTime(lastEventAt)),
    lagSeconds !== null && h("div.muted", `Lag ${duration(lagSeconds * 1000)}`),
    reading && h("div.muted", `Backfill: ${counted(backfill.events, "event")} read`, backfill.reached && [", at ", shortTime(backfill.reached)]),
    refused > 0 && h("a", { href: link("dead-letters") }, counted(refused, "dead letter")),
    passedOver.count > 0 && h("div", button(`${number(passedOver.count)} passed over`, () => showPassedOver(passedOver), "small")),
    gaps.map(({ start, end, detail }) => h("div", badge("warning", "gap"), " ", shortTime(start), " to ", shortTime(end), h("div.muted", detail))),
  ];
}

export const sourcesPage = (pageSignal) =>
  connectorsPage(pageSignal, ROLE, {
    title: "Sources",
    about: "Logs that Timeline pulls in by itself, and those whose silence raises an alert.",
    none: empty("sources", "No log flows in by itself yet", "Add a bucket, Okta or GitHub, or upload a file."),
    describe,
    progress,
    headingActions: may("upload") && button("Upload a file", upload),
  });
