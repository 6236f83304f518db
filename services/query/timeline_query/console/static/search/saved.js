// Saved searches, which everyone in the tenant shares.

import { named } from "../access/names.js";
import { current, link } from "../app/address.js";
import { call, get, path } from "../app/api.js";
import { may } from "../app/session.js";
import { fixedChips } from "../events/chips.js";
import { filterBody, filterOf, filterParams } from "../events/filters.js";
import { dialog } from "../ui/dialog.js";
import { button, fill, h } from "../ui/dom.js";
import { field, form, input } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { action, region, toast } from "../ui/states.js";
import { labelOf, namesIn } from "./fields.js";

function bodyOf(name, params) {
  const { range, ...filter } = filterOf(params);
  const { sort, columns, groupBy, order, distinct, around } = params;
  return { name, filter: filterBody(filter), range, sort, columns: namesIn(columns), groupBy: namesIn(groupBy), order, distinct, around };
}

const paramsOf = ({ filter, range, sort, columns, groupBy, order, distinct, around }) => ({
  ...filterParams(filter),
  range,
  sort,
  columns: columns.join(","),
  groupBy: groupBy.join(","),
  order,
  distinct,
  around,
});

/** What a view shows, as chips. */
function summary(params) {
  const filter = filterOf(params);
  const notes = [params.around && `Around the event ${params.around}`, params.groupBy && `Counted by ${namesIn(params.groupBy).map(labelOf).join(", ")}`].filter(Boolean);
  if (!notes.length && !Object.keys(filter).length) notes.push("All events");
  const chip = (note) => h("span.chip", h("span.clip", { title: note }, note));
  return h("div.chips", [...fixedChips(filter).children], notes.map(chip));
}

function item(saved, close, reload) {
  const remove = action("Delete for everyone", () => call("DELETE", path`audit/searches/${saved.id}`).then(reload), "small danger");
  const confirm = () => fill(tools, remove).firstChild.focus();
  const tools = h("div", may("save") && button(icon("close"), confirm, "quiet square small", { title: `Delete ${saved.name}` }));
  const params = paramsOf(saved);
  const name = h("a", { href: link("events", params), onclick: close }, h("strong", saved.name));
  return h("li", h("div.stack.tight", h("div", name, " ", h("span.hint", named(saved.createdBy))), summary(params)), tools);
}

export function showSavedSearches(pageSignal) {
  const list = region(pageSignal);
  dialog("Saved searches", (close) => {
    const reload = () =>
      list.load(async (signal) => {
        const { items } = await get("audit/searches", {}, signal);
        const rows = items.map((saved) => item(saved, close, reload));
        return rows.length ? h("ul.saved", rows) : h("p.muted", "Nothing is saved yet.");
      });
    async function save({ name }) {
      await call("POST", "audit/searches", { body: bodyOf(name, current().params) });
      close();
      toast("good", `Saved as ${name}`);
    }
    reload();
    const name = field("Save this view as", input("name", "", { required: true, maxlength: 200 }), "With its order and columns. Everyone in the tenant sees it.");
    return h("div.form", list.element, may("save") && h("div.section", form([name, summary(current().params)], "Save", save)));
  });
}
