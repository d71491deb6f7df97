// Draws the controls of casework/desk/_controls.py. Each has `get` and `set` for what is typed in it.

let ids = 0;

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const token = (name) => `/${String(name).replaceAll("~", "~0").replaceAll("/", "~1")}`;
const isSimple = ({ children }) => !children.length;
const isBlank = (typed) => (typeof typed === "string" ? !typed : Object.values(typed).every(isBlank));
const button = (textContent, className, onclick) => element("button", { type: "button", textContent, className, onclick });

function caption(control, tag) {
  const aside = [control.unit, !control.required && !control.may_be_empty && gettext("optional")].filter(Boolean).join(", ");
  return element(tag, {}, control.label, aside && element("span", { className: "aside" }, ` (${aside})`));
}

function help(control) {
  const hints = [control.help, control.kind === "json" && gettext("Write this as JSON."), control.nullable && gettext("Leave it empty for none.")];
  const textContent = hints.filter(Boolean).join(" ");
  return textContent && element("p", { className: "help as-typed", id: `help-${++ids}`, dir: "auto", textContent });
}

function input({ kind, choices }) {
  if (kind === "choice") return element("select", {}, new Option("", ""), ...choices.map(([value, label]) => new Option(label, value)));
  if (kind === "text" || kind === "json") return element("textarea", { rows: 1, className: kind, dir: "auto", spellcheck: kind === "text" });
  return element("input", { className: kind, autocomplete: "off", placeholder: kind === "date" ? gettext("YYYY-MM-DD") : "" });
}

/** In a list, the column or the list has the caption. */
function simple(control, bare) {
  const field = Object.assign(input(control), { id: `control-${++ids}` });
  const remark = element("div", { className: "remark", id: `remark-${ids}` });
  const hint = !bare && help(control);
  field.setAttribute("aria-describedby", [hint && hint.id, remark.id].filter(Boolean).join(" "));
  const label = !bare && Object.assign(caption(control, "label"), { htmlFor: field.id });
  return {
    node: element("div", { className: "field" }, label, hint, field, remark),
    get: () => field.value,
    set(typed) {
      if (field.value !== (typed ?? "")) field.value = typed ?? "";
    },
    locate(place, places, name) {
      if (bare) field.ariaLabel = name;
      places.set(place, { field, remark });
    },
  };
}

function group(control, asRow) {
  const members = control.children.map((child) => [child, draw(child, asRow)]);
  const nodes = members.map(([child, { node }]) =>
    asRow ? element("td", {}, Object.assign(caption(child, "span"), { className: "column", ariaHidden: true }), node) : node,
  );
  const legend = control.name && !asRow && caption(control, "legend");
  return {
    node: asRow ? element("tr", {}, ...nodes) : element(legend ? "fieldset" : "div", { className: "stack" }, legend, help(control), ...nodes),
    members,
    get: () => Object.fromEntries(members.map(([{ name }, member]) => [name, member.get()])),
    set: (typed) => members.forEach(([{ name }, member]) => member.set(typed?.[name])),
    locate(place, places, row) {
      for (const [{ name, label }, member] of members) member.locate(place + token(name), places, `${label}, ${row}`);
    },
  };
}

function list(control) {
  const [item] = control.children;
  const isTable = item.kind === "group" && item.children.every(isSimple);
  const body = element(isTable ? "tbody" : "div", { className: isTable ? "" : "stack tight" });
  const remark = element("div", { className: "remark" });
  const rows = [];
  const changed = () => body.dispatchEvent(new Event("input", { bubbles: true }));

  function append() {
    const row = isTable ? group(item, true) : draw({ ...item, name: "" }, true);
    row.remove = button("×", "remove", () => {
      if (!isBlank(row.get()) && item.children.length && !confirm(gettext("Remove this row and what is in it?"))) return;
      rows.splice(rows.indexOf(row), 1);
      row.line.remove();
      changed();
      add.focus();
    });
    row.line = isTable ? row.node : element("div", { className: `item ${item.kind}` }, row.node);
    row.line.append(isTable ? element("td", {}, row.remove) : row.remove);
    rows.push(row);
    body.append(row.line);
    return row;
  }

  const add = button(gettext("Add a row"), "button small", () => {
    const { line } = append();
    changed();
    line.querySelector("input, select, textarea, button").focus();
  });
  add.ariaLabel = gettext("Add a row to %(label)s", control);
  const headings = () => item.children.map((column) => caption(column, "th"));
  const head = isTable && element("thead", {}, element("tr", {}, ...headings(), element("td")));
  const explained = (isTable ? item.children : [item]).filter((column) => column.help && (isTable || isSimple(item)));
  const hints = explained.map(({ label, help }) => element("p", { className: "help" }, isTable ? `${label}: ${help}` : help));
  const shown = isTable ? element("div", { className: "rows" }, element("table", {}, head, body)) : body;
  const legend = caption({ ...control, unit: item.unit }, "legend");
  return {
    node: element("fieldset", { className: "field" }, legend, help(control), ...hints, shown, remark, element("div", {}, add)),
    get: () => rows.map((row) => row.get()),
    set(typed) {
      const items = Array.isArray(typed) ? typed : [];
      while (rows.length > items.length) rows.pop().line.remove();
      items.forEach((one, index) => (rows[index] ?? append()).set(one));
    },
    locate(place, places) {
      places.set(place, { field: add, remark });
      rows.forEach((row, index) => {
        const name = gettext("row %(number)s of %(label)s", { number: index + 1, label: control.label });
        row.remove.ariaLabel = gettext("Remove %(name)s", { name });
        row.locate(place + token(index), places, name);
      });
    },
  };
}

function draw(control, bare = false) {
  return isSimple(control) ? simple(control, bare) : control.kind === "group" ? group(control, false) : list(control);
}

/** The controls that are saved one by one, by the names of their fields in `form`. */
function savedControls({ members }, place = "") {
  return members.flatMap(([{ name }, member]) =>
    member.members ? savedControls(member, place + token(name)) : [[place + token(name), member]],
  );
}

/** Draws the controls, and keeps each one's field in the hidden `form` equal to what is typed in it, as JSON. */
export function drawForm(root, form) {
  const top = group(root, false);
  const json = { kind: "json", label: gettext("The answer as JSON"), help: gettext("If you write here, the fields above are not used."), required: true };
  const controls = new Map([...savedControls(top), ["json", simple(json, false)]]);
  document.getElementById("controls").append(top.node);
  document.getElementById("json-control").append(controls.get("json").node);

  function places() {
    const found = new Map();
    for (const [name, control] of controls) control.locate(name, found);
    return found;
  }

  for (const [name, control] of controls) {
    control.node.addEventListener("input", () => {
      const typed = control.get();
      form.elements[name].value = typed.length ? JSON.stringify(typed) : "";
      places();
      form.elements[name].dispatchEvent(new Event("input", { bubbles: true }));
    });
  }

  return {
    places,
    /** Shows what the fields hold, after the outbox has changed them. */
    refresh() {
      for (const [name, control] of controls) control.set(JSON.parse(form.elements[name].value || "null"));
      if (form.elements.json.value || !root.children.length) document.getElementById("as-json").open = true;
      places();
    },
    /** What is typed, in words, for work that could not be saved. */
    summary() {
      const words = (typed) => (typeof typed === "string" ? typed : Object.values(typed).map(words).join(", "));
      const filled = [...controls].filter(([, control]) => !isBlank(control.get()));
      return filled.map(([name, control]) => `${name.split("/").at(-1)}: ${words(control.get())}`).join("; ");
    },
  };
}
