// What the console knows about the browser and TypeScript does not. Only `make lint` reads this file.

interface JSON {
  rawJSON(text: string): unknown;
}

/** Every element in the console's pages is HTML or SVG, so each has `dataset` and `focus`. */
interface Element extends HTMLOrSVGElement {}

/** The console finds elements by name or class, which does not tell their tags. Only a control has these members. */
type Found = HTMLElement & Partial<Pick<HTMLInputElement, "value" | "checked" | "disabled" | "select">>;
interface ParentNode {
  querySelector(selectors: `${string}${"." | "[" | ":"}${string}`): Found;
}

/** The element that a selector such as "a.big" makes. */
type ElementOf<Selector> = (Selector extends `${infer Tag}.${string}` ? Tag : Selector) extends infer Tag extends keyof HTMLElementTagNameMap
  ? HTMLElementTagNameMap[Tag]
  : HTMLElement;

/** Parameters of an address or members of an answer, whose names the console does not declare. */
type Members = Record<string, any>;
