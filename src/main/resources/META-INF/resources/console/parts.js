// What the pages are built from.

import { splitKey } from './address.js';
import { h } from './dom.js';

/** A value's text, with every digit that the service sent. @param {Value | undefined} content */
export function text(content) {
  return typeof content === 'string' ? content : JSON.stringify(content ?? null);
}

/** @param {Value | undefined} content @returns {content is Record<string, Value>} */
export function isObject(content) {
  return typeof content === 'object' && content !== null && !Array.isArray(content) && !JSON.isRawJSON(content);
}

/** Tells null from 'null', and an empty text from none. @param {Value | undefined} content */
export function value(content) {
  return content == null || content === ''
    ? absent(content === '' ? 'empty' : 'null')
    : h('bdi', { class: /^\S{0,32}$/.test(text(content)) ? 'value whole' : 'value' }, text(content));
}

/** A key or an entity, as its parts. @param {string | null | undefined} key as answers spell it */
export function keyValue(key) {
  return key == null ? absent('erased') : splitKey(key).map((part, i) => [i > 0 && ', ', value(part)]);
}

/** A feature's value, with a line for each group if it has groups. @param {Value | undefined} content */
export function featureValue(content) {
  const groups = isObject(content) ? Object.entries(content) : [];
  return groups.length === 0
    ? value(content)
    : h('span', { class: 'groups' }, groups.map(([group, each]) => h('span', {}, h('bdi', {}, group), ' ', value(each))));
}

/** @param {Value} before @param {Value} after */
export function transition(before, after) {
  return h('span', { class: 'transition' }, featureValue(before), h('span', { class: 'muted' }, ' → '), featureValue(after));
}

/** @param {string} words */
export function absent(words) {
  return h('span', { class: 'absent' }, words);
}

/** @param {string | null | undefined} instant */
export function time(instant) {
  return instant ? h('time', {}, instant) : absent('none');
}

/** @param {number} number */
export function count(number) {
  return number.toLocaleString('en-US');
}

/** @param {number} number @param {string} noun */
export function counted(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? '' : 's'}`;
}

/** @param {string} code such as needs_force */
export function words(code) {
  return code.charAt(0).toUpperCase() + code.slice(1).replaceAll('_', ' ');
}

/** @param {Tone} tone @param {Child} label */
export function badge(tone, label) {
  return h('span', { class: `badge ${tone}` }, label);
}

/** @param {Tone} tone @param {Child[]} children */
export function notice(tone, ...children) {
  return h('div', { class: `notice ${tone}` }, children);
}

/** @param {string} target @param {Child} label */
export function link(target, label) {
  return h('a', { href: target }, label);
}

/** @param {string} label @param {() => unknown} click @param {import('./dom.js').Attributes} [attributes] */
export function button(label, click, attributes = {}) {
  return h('button', { type: 'button', click, ...attributes }, label);
}

/** @param {Child} title @param {Child} body @param {Child} [beside] the title */
export function card(title, body, beside) {
  return h('section', { class: 'card' }, h('header', {}, h('h2', {}, title), beside), body);
}

/** @param {string} title @param {Child} [hint] */
export function empty(title, hint) {
  return h('div', { class: 'empty' }, h('strong', {}, title), hint && h('p', {}, hint));
}

/** @param {Record<string, Child>} named those that are false or null are left out */
export function facts(named) {
  const given = Object.entries(named).filter(([, content]) => content !== false && content != null);
  return h('dl', {}, given.map(([name, content]) => h('div', {}, h('dt', {}, name), h('dd', {}, content))));
}

/** @param {Child[]} cells @param {boolean} [marked] */
export function row(cells, marked) {
  return h('tr', { class: marked && 'marked' }, cells.map((cell) => h('td', {}, cell)));
}

/** @param {string[]} headings @param {Child} rows */
export function table(headings, rows) {
  const head = h('tr', {}, headings.map((heading) => h('th', { scope: 'col' }, heading)));
  return h('div', { class: 'table' }, h('table', {}, h('thead', {}, head), h('tbody', {}, rows)));
}

/**
 * A row with a cell that opens. What it opens lies below the whole row, and so has the table's width.
 * @param {Child[]} cells @param {Child} summary @param {() => Child} body @param {Child[]} [later] cells after it
 */
export function openingRow(cells, summary, body, later = []) {
  const content = h('div', { class: 'stack' });
  const below = h('tr', { class: 'opened' }, h('td', { colspan: cells.length + 1 + later.length }, content));
  const toggle = () => {
    content.hasChildNodes() || content.append(h('div', { class: 'stack' }, body()));
    details.open ? line.after(below) : below.remove();
  };
  const details = h('details', { toggle }, h('summary', {}, summary));
  const line = row([...cells, details, ...later]);
  return line;
}

/** Makes its body when it is first opened. @param {Child} summary @param {() => Child} body @param {boolean} [open] */
export function disclosure(summary, body, open) {
  const toggle = () => details.open && details.children.length === 1 && details.append(h('div', { class: 'stack' }, body()));
  const details = h('details', { open, toggle }, h('summary', {}, summary));
  return details;
}
