// Shows what is asked for: that it loads, that it failed, or the answer with all of its caveats.

import { offerSignIn, Problem, signOut } from './api.js';
import { fill, h, patch } from './dom.js';
import { button, notice, table, words } from './parts.js';

const FOLLOW_MILLIS = 1000;

/** Those of any number of answers, each once. @param {({caveats?: Caveat[]} | null)[]} answers @param {string} [prefix] */
export function caveats(answers, prefix = '') {
  const distinct = new Map(answers.flatMap((answer) => answer?.caveats ?? []).map((caveat) => [caveat.code + caveat.detail, caveat]));
  return [...distinct.values()].map(({ code, detail }) => notice('warn', h('strong', {}, words(code)), ' ', prefix, detail));
}

/** @param {unknown} failure @param {() => unknown} [retry] */
export function problem(failure, retry) {
  const known = failure instanceof Problem ? failure : new Problem(0, 'fault_of_the_console', String(failure));
  const mayPass = [0, 401].includes(known.status) || known.status >= 500 || known.code === 'too_slow';
  return h(
    'div',
    { class: 'notice bad', role: 'alert' },
    h('strong', {}, words(known.code)),
    ' ',
    known.message,
    known.code === 'forbidden' && button('Use another key', signOut),
    mayPass && retry && button(known.status === 401 ? 'Sign in' : 'Try again', () => [offerSignIn(), retry()]),
  );
}

export function loading() {
  return h('p', { class: 'loading', role: 'status' }, 'Loading…');
}

/** @param {() => Promise<Child>} make @param {() => void} [shown] */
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

/** @template {{caveats?: Caveat[]}} A @param {() => Promise<A>} ask @param {(answer: A) => Child} show */
export function answered(ask, show) {
  return load(() => ask().then((answer) => [caveats([answer]), show(answer)]));
}

/**
 * A table that grows by a page at a time.
 * @template {{next: string | null, caveats?: Caveat[]}} A
 * @param {string[]} headings
 * @param {(after: string | null) => Promise<A>} ask
 * @param {(answer: A) => HTMLElement[]} rowsOf
 * @param {Child} none stands for a table without rows
 */
export function paged(headings, ask, rowsOf, none) {
  /** @type {A[]} */
  const answers = [];
  const notes = h('div', { class: 'stack' });
  const shown = table(headings, []);
  const body = /** @type {HTMLElement} */ (shown.querySelector('tbody'));
  const foot = h('div', { class: 'more' });
  shown.hidden = true;
  /** @param {string | null} after */
  const more = async (after) => {
    fill(foot, loading());
    try {
      const answer = await ask(after);
      const rows = rowsOf(answer);
      answers.push(answer);
      patch(notes, caveats(answers));
      body.append(...rows);
      shown.hidden = !body.hasChildNodes();
      fill(foot, answer.next === null ? shown.hidden && none : button('Show more', () => more(answer.next)));
      if (after !== null) {
        rows[0]?.setAttribute('tabindex', '-1');
        rows[0]?.focus();
      }
    } catch (failure) {
      fill(foot, problem(failure, () => more(after)));
    }
  };
  more(null);
  return h('div', { class: 'stack' }, notes, shown, foot);
}

/**
 * Shows something anew every second, for as long as it goes on.
 * @template T
 * @param {T} state @param {{goesOn: (state: T) => boolean, ask: () => Promise<T>, signal: AbortSignal}} how
 * @param {(state: T, failure: Child) => void} show gets a failure beside the last state that is known
 */
export function follow(state, how, show) {
  const again = () =>
    how.ask().then(
      (next) => follow(next, how, show),
      (failure) => void (how.signal.aborted || show(state, problem(failure, again))),
    );
  show(state, null);
  if (how.goesOn(state)) {
    setTimeout(() => how.signal.aborted || again(), FOLLOW_MILLIS);
  }
}

/**
 * A table's row that follows what it shows.
 * @template T
 * @param {T} first @param {Parameters<typeof follow<T>>[1]} how @param {(state: T, failure: Child) => Child[]} cells
 */
export function followedRow(first, how, cells) {
  const line = h('tr');
  follow(first, how, (state, failure) => patch(line, cells(state, failure).map((cell) => h('td', {}, cell))));
  return line;
}

/** Where the outcome of an operator's action shows. */
export function outcomeBox() {
  const element = h('div', { id: 'outcome', class: 'stack', role: 'status', tabindex: -1 });
  /** @param {() => Promise<Child>} action */
  const perform = async (action) => {
    fill(element, notice('info', 'Working…'));
    element.focus({ preventScroll: true });
    fill(element, await action().catch((failure) => problem(failure)));
  };
  return { element, perform };
}
