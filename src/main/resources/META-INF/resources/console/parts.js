// What the pages are built from.

import { Problem, signOut } from './api.js';
import { fill, h } from './dom.js';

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
    : h('bdi', { class: text(content).length > 16 ? 'value long' : 'value' }, text(content));
}

/** A feature's value, with a line for each group if it has groups. @param {Value | undefined} content */
export function featureValue(content) {
  const groups = isObject(content) ? Object.entries(content) : [];
  return groups.length === 0
    ? value(content)
    : h('span', { class: 'groups' }, groups.map(([group, each]) => h('span', {}, h('bdi', {}, group), ' ', value(each))));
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

/** @param {Caveat[]} list */
export function caveats(list) {
  return list.map(({ code, detail }) => notice('warn', h('strong', {}, words(code)), ' ', detail));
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

/** @param {unknown} failure @param {() => unknown} [retry] */
export function problem(failure, retry) {
  const known = failure instanceof Problem ? failure : new Problem(0, 'fault_of_the_console', String(failure));
  const lacksRole = known.code === 'forbidden';
  const mayPass = [0, 401].includes(known.status) || known.status >= 500 || known.code === 'too_slow';
  return h(
    'div',
    { class: 'notice bad', role: 'alert' },
    h('strong', {}, words(known.code)),
    ' ',
    known.message,
    lacksRole && button('Use another key', signOut),
    mayPass && retry && button(known.status === 401 ? 'Sign in' : 'Try again', retry),
  );
}

export function loading() {
  return h('p', { class: 'loading', role: 'status' }, 'Loading…');
}

/**
 * Shows that something loads, then it, or else what went wrong.
 * @param {() => Promise<Child>} make
 * @param {() => void} [shown]
 */
export function load(make, shown) {
  const slot = h('div', { class: 'stack', tabindex: -1 });
  const attempt = async () => {
    fill(slot, loading());
    try {
      fill(slot, await make());
    } catch (failure) {
      fill(slot, problem(failure, () => [slot.focus(), attempt()]));
    }
    shown?.();
  };
  attempt();
  return slot;
}

/**
 * A table that grows by a page at a time.
 * @param {string[]} headings
 * @param {(after: string | null) => Promise<{rows: HTMLElement[], next: string | null, notes?: Child}>} page
 * @param {Child} none stands for a table without rows
 */
export function paged(headings, page, none) {
  return load(async () => {
    const first = await page(null);
    if (first.rows.length === 0) {
      return [first.notes, none];
    }
    const shown = table(headings, first.rows);
    const foot = h('div', { class: 'more' });
    /** @param {string | null} next */
    const offer = (next) => fill(foot, next !== null && button('Show more', () => more(next)));
    /** @param {string} after */
    const more = async (after) => {
      fill(foot, loading());
      try {
        const { rows, next } = await page(after);
        shown.querySelector('tbody')?.append(...rows);
        offer(next);
        rows[0]?.setAttribute('tabindex', '-1');
        rows[0]?.focus();
      } catch (failure) {
        fill(foot, problem(failure, () => more(after)));
      }
    };
    offer(first.next);
    return [first.notes, shown, foot];
  });
}

/** Makes its body when it is first opened. @param {Child} summary @param {() => Child} body @param {boolean} [open] */
export function disclosure(summary, body, open) {
  const toggle = () => details.open && details.children.length === 1 && details.append(h('div', { class: 'stack' }, body()));
  const details = h('details', { open, toggle }, h('summary', {}, summary));
  return details;
}
