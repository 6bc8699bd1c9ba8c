"use strict";
// Lists the records in the page's data. Text from a cluster goes into the page only as text nodes.
// The address holds all that is chosen: "#ID" is one row, and "#Person=alice&q=web" is filters.
(() => {
  const pageSize = 100, fewValues = 2;
  const [ID, ANCHOR, MARK, OBJECT, WHAT, VALUES, WHO, WHEN, NEXT, FIRST_LABEL] = Array(10).keys();
  const { labels, filters, dated, texts, records } = JSON.parse(document.getElementById("data").textContent);
  const [form, choices, unfold, status, clear, list, more] =
    ["filters", "choices", "unfold", "shown", "clear", "records", "more"].map(id => document.getElementById(id));
  const lowered = texts.map(text => text.toLowerCase());
  const shortKinds = {
    cj: "cronjob", cm: "configmap", crd: "customresourcedefinition", ds: "daemonset", hpa: "horizontalpodautoscaler", hr: "helmrelease",
    ks: "kustomization", netpol: "networkpolicy", ns: "namespace", pdb: "poddisruptionbudget", pv: "persistentvolume",
    pvc: "persistentvolumeclaim", rs: "replicaset", rset: "resourceset", sa: "serviceaccount", sts: "statefulset", svc: "service",
  };
  let matching = [], chosenWords = "";

  function element(tag, className, ...children) {
    const made = document.createElement(tag);
    if (className) made.className = className;
    made.append(...children);
    return made;
  }

  function addCopyButton(pre) {
    const button = element("button", "", "Copy");
    button.type = "button";
    button.addEventListener("click", async () => {
      getSelection().selectAllChildren(pre);
      try {
        await navigator.clipboard.writeText(pre.textContent);
        button.textContent = "Copied";
      } catch {
        button.textContent = "Selected: copy it with your keyboard";
      }
    });
    pre.after(button);
  }

  // The lines come in pairs: a text, and an address that may be empty.
  const linksOf = lines => lines.flatMap((text, i) =>
    i % 2 ? ["\n"] : [lines[i + 1]?.startsWith("https://") ? Object.assign(element("a", "", text), { href: lines[i + 1], rel: "noreferrer" }) : text]);

  function detailsOf(record) {
    const details = element("dl", "part");
    for (let i = filters; i < labels.length; i++) {
      const text = texts[record[FIRST_LABEL + i]];
      if (!text) continue;
      const isCommand = labels[i] === "Command" || labels[i] === "Undo", value = isCommand ? element("pre", "", text) : text;
      details.append(element("dt", "", labels[i]), element("dd", "", ...labels[i] === "Declared at" ? linksOf(text.split("\n")) : [value]));
      if (isCommand) addCopyButton(value);
    }
    const values = texts[record[VALUES]].split("\n");
    if (values.length > 3 * fewValues) details.append(element("dt", "", "All values"), element("dd", "", valuesOf(values)));
    const link = element("a", "", texts[record[ID]]);
    link.href = "#" + encodeURIComponent(texts[record[ANCHOR]]);
    details.append(element("dt", "", "ID"), element("dd", "", link));
    return details;
  }

  // The lines come in threes: a field, its declared value and its live one. A lone field that the row has named is not named again.
  function valuesOf(lines, what) {
    const values = element("span", "values");
    for (let i = 0; i + 2 < lines.length; i += 3) {
      if (lines.length > 3 || !what.includes(lines[i])) values.append(element("span", "field", lines[i]));
      values.append(element("span", "declared", lines[i + 1]), element("span", "live", lines[i + 2]));
    }
    return values;
  }

  function rowOf(record) {
    const text = column => texts[record[column]];
    const row = element("details", "row", element("summary", "columns",
      element("span", "mark " + text(MARK), text(MARK)),
      element("span", "object", element("b", "", text(OBJECT)), " ", element("span", "quiet", text(FIRST_LABEL))),
      element("span", "what", text(WHAT), valuesOf(text(VALUES).split("\n", 3 * fewValues), text(WHAT))),
      element("span", "who", text(WHO)), element("span", "when", text(WHEN)), element("span", "next", text(NEXT))));
    row.dataset.id = text(ID);
    row.fill = () => row.lastChild.tagName === "DL" || row.append(detailsOf(record));
    row.addEventListener("toggle", row.fill);
    return row;
  }

  function show(count) {
    const from = list.childElementCount;
    for (const record of matching.slice(from, count)) list.append(rowOf(record));
    more.hidden = list.childElementCount >= matching.length;
    status.textContent = (chosenWords ? `${chosenWords}: ${matching.length} of ${records.length}` : `${records.length} in all`) +
      (more.hidden ? "." : `; the first ${list.childElementCount} are shown.`);
    return list.children[from];
  }

  // A word such as deploy/web also finds the object that kubectl takes it for.
  function searchFor(word) {
    const inText = lowered.map(text => text.includes(word));
    const [, typed, name] = word.match(/^([a-z]+)(?:\.[a-z0-9.]+)?\/(.+)$/) ?? [];
    const isKind = kind => kind === shortKinds[typed] || kind.startsWith(typed) || typed === kind + "s" || typed === kind + "es";
    const isObject = ([kind, place = ""]) => isKind(kind) && place.slice(place.indexOf("/") + 1).startsWith(name);
    return record => record.some(number => inText[number]) || typed !== undefined && isObject(lowered[record[OBJECT]].split(" "));
  }

  // Each test runs once for each distinct text, and not once for each record.
  function testsOf(name, value) {
    const day = record => texts[record[WHEN]].slice(0, 10);
    if (name === "q") return value.toLowerCase().split(/\s+/).filter(Boolean).map(searchFor);
    if (name === "From") return [record => day(record) >= value];
    if (name === "Until") return [record => day(record) <= value];
    const fits = texts.map(text => text.split("\n").includes(value));
    return [record => fits[record[FIRST_LABEL + labels.indexOf(name)]]];
  }

  const controls = () => [...form.elements].filter(control => control.name);

  // refresh makes the controls and the list show what the address says.
  function refresh() {
    const address = location.hash.slice(1), asked = new URLSearchParams(address), isLink = address !== "" && !address.includes("=");
    const chosen = controls().map(control => [control.name, asked.get(control.name) ?? ""]).filter(([, value]) => value);
    for (const control of controls()) control.value = asked.get(control.name) ?? "";
    const id = [...asked.keys()][0];
    const tests = isLink ? [record => texts[record[ANCHOR]] === id || texts[record[ID]] === id] : chosen.flatMap(pair => testsOf(...pair));
    matching = records.filter(record => tests.every(test => test(record)));
    chosenWords = isLink ? "ID " + id : chosen.map(([name, value]) => `${name === "q" ? "Search" : name} “${value}”`).join(", ");
    clear.hidden = !chosenWords;
    document.body.classList.toggle("filtered", !clear.hidden);
    list.replaceChildren();
    show(pageSize);
    if (!isLink) return;
    if (matching.length === 0) status.textContent = `${id} is not in this page. Look for it in the CSV, XLSX or JSON report.`;
    for (const row of list.children) row.open = true;
    list.querySelector("summary")?.focus({ preventScroll: true });
    status.scrollIntoView();
  }

  // Typing replaces the address that it began, so that Back does not go letter by letter.
  function choose(chosen, isTyping) {
    const goesOn = isTyping && history.state?.isTyping;
    history[goesOn ? "replaceState" : "pushState"]({ isTyping }, "", "#" + new URLSearchParams(chosen));
    refresh();
  }

  function addControl(label, control) {
    control.name = label;
    choices.append(element("label", "", label, control));
  }

  function addFilter(label, column) {
    const counts = new Map();
    for (const record of records) {
      for (const value of new Set(texts[record[column]].split("\n"))) if (value) counts.set(value, (counts.get(value) ?? 0) + 1);
    }
    const options = [...counts.keys()].sort().map(value => new Option(`${value} (${counts.get(value)})`, value));
    if (options.length > 0) addControl(label, element("select", "", new Option("All", ""), ...options));
  }

  labels.slice(0, filters).forEach((label, i) => addFilter(label, FIRST_LABEL + i));
  if (dated) for (const label of ["From", "Until"]) addControl(label, Object.assign(element("input"), { type: "date" }));
  document.querySelectorAll("pre").forEach(addCopyButton);
  form.hidden = document.querySelector(".heads").hidden = false;
  form.addEventListener("input", event =>
    choose(controls().filter(control => control.value).map(control => [control.name, control.value]), event.target.tagName === "INPUT"));
  form.addEventListener("submit", event => event.preventDefault());
  unfold.addEventListener("click", () => { unfold.ariaExpanded = form.classList.toggle("unfolded"); });
  clear.addEventListener("click", () => choose([], false));
  more.addEventListener("click", () => show(list.childElementCount + pageSize).firstChild.focus());
  addEventListener("hashchange", () => {
    refresh();
    if (chosenWords && status.getBoundingClientRect().top > innerHeight * 0.8) status.scrollIntoView();
  });
  addEventListener("beforeprint", () => {
    show(matching.length);
    for (const row of list.children) row.fill();
  });
  refresh();
})();
