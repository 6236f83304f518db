// The business hours that the out-of-hours rules go by.

import { call, get } from "../app/api.js";
import { ask } from "../ui/dialog.js";
import { checkbox, choices, field, input, pair, versioned } from "../ui/forms.js";
import { toast } from "../ui/states.js";
import { sentenceCase } from "../ui/words.js";

const HOURS = "audit/anomalies/business-hours";
const DAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

function whatChanged({ start, end, timezone, weekend, weekendDays }) {
  const daysOff = weekend === "off_hours" && weekendDays.map(sentenceCase).join(" and ");
  return `just set the hours to ${start} to ${end}, ${timezone}, ${daysOff ? `except on ${daysOff}` : "on every day"}`;
}

export async function editHours() {
  const hours = await get(HOURS);
  const save = versioned(hours, () => get(HOURS), whatChanged);
  const clock = (name) => input(name, hours[name], { required: true, placeholder: "09:00" });
  const dayBox = (day) => checkbox(sentenceCase(day.slice(0, 3)), "days", hours.weekendDays.includes(day), day);
  const content = [
    field("Time zone", input("timezone", hours.timezone, { required: true }), "An IANA name, such as Europe/Paris."),
    pair(field("Start", clock("start")), field("End", clock("end"))),
    choices("Weekend", DAYS.map(dayBox)),
    checkbox("The weekend is outside business hours", "off", hours.weekend === "off_hours"),
  ];
  ask("Business hours", content, "Save", async ({ timezone, start, end, off }, data) => {
    const weekend = off ? "off_hours" : "business_hours";
    const body = { timezone, start, end, weekend, weekendDays: data.getAll("days") };
    await save(({ etag }) => call("PUT", HOURS, { body, etag }));
    toast("good", "Business hours saved");
  });
}
