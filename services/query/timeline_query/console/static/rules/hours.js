// The business hours that the out-of-hours rules go by.

import { call, get, unless } from "../app/api.js";
import { ask } from "../ui/dialog.js";
import { checkbox, choices, field, input, pair } from "../ui/forms.js";
import { toast } from "../ui/states.js";
import { sentenceCase } from "../ui/words.js";

const HOURS = "audit/anomalies/business-hours";
const DAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

export async function editHours() {
  let hours = await get(HOURS);
  const clock = (name) => input(name, hours[name], { required: true, placeholder: "09:00" });
  const content = [
    field("Time zone", input("timezone", hours.timezone, { required: true }), "An IANA name, such as Europe/Paris."),
    pair(field("Start", clock("start")), field("End", clock("end"))),
    choices("Weekend", DAYS.map((day) => checkbox(sentenceCase(day.slice(0, 3)), "days", hours.weekendDays.includes(day), day))),
    checkbox("The weekend is outside business hours", "off", hours.weekend === "off_hours"),
  ];
  ask("Business hours", content, "Save", async ({ timezone, start, end, off }, data) => {
    const weekend = off ? "off_hours" : "business_hours";
    const body = { timezone, start, end, weekend, weekendDays: data.getAll("days") };
    if (!(await call("PUT", HOURS, { body, etag: hours.etag }).catch(unless(["changed_meanwhile"], null)))) {
      hours = await get(HOURS);
      const daysOff = hours.weekend === "off_hours" && hours.weekendDays.map(sentenceCase).join(" and ");
      const theirs = `${hours.start} to ${hours.end}, ${hours.timezone}, ${daysOff ? `except on ${daysOff}` : "on every day"}`;
      throw new Error(`Someone else has just set the hours to ${theirs}. Cancel to keep those, or save again to replace them.`);
    }
    toast("good", "Business hours saved");
  });
}
