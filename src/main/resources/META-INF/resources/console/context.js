// All that decides what a read gives, beside its subject. Pages make their links and forms from it, so none loses a part.

import { address, current, go, remember } from './address.js';
import { get } from './api.js';
import { link, notice, time } from './parts.js';

export const REQUEST = 'request.';
export const EXCLUDE = 'exclude.';

/** `receipt` is a model's, to compare with. `page_receipt` is that of a page at the latest, which no instant can stand for. */
const NAMES = ['as_of', 'effective_at', 'known_at', 'page_receipt', 'receipt', 'feature'];

/** @param {string} name */
export function isSent(name) {
  return name.startsWith(REQUEST) || name.startsWith(EXCLUDE);
}

export class Context {
  /**
   * @param {Arguments} values
   * @param {Project} project as of the batch to which all reads of the page are held
   * @param {Held | Error | null} held what the receipt holds, or why it is refused
   */
  constructor(values, project, held) {
    const own = Object.entries(values).filter(([name, value]) => value && (NAMES.includes(name) || isSent(name)));
    /** @type {State} */
    this.values = Object.fromEntries(own.map(([name, value]) => [name, String(value)]));
    this.project = project;
    this.held = held instanceof Error ? null : held;
    this.refusal = held instanceof Error ? held : null;
  }

  /** @param {State} state of an address, where `exclude` may name no table, as in a route */
  static async open(state) {
    const { known_at, page_receipt, receipt, exclude } = state;
    /** @type {[Project, Held | Error | null]} */
    const [project, held] = await Promise.all([
      get(['project'], page_receipt ? { receipt: page_receipt } : { known_at }),
      receipt ? get(['receipts', receipt]).catch((failure) => failure) : null,
    ]);
    const table = project.views.find(({ view }) => view.toLowerCase() === state.view?.toLowerCase())?.table;
    const effective_at = state.effective_at ?? (held instanceof Error ? null : held?.effective_at);
    return new Context({ ...state, effective_at, ...(table && exclude ? { [EXCLUDE + table]: exclude } : {}) }, project, held);
  }

  /** @param {Arguments} changes null takes one out */
  with(changes) {
    return new Context({ ...this.values, ...changes }, this.project, this.held);
  }

  /** For what the page changes by itself. @param {Arguments} changes */
  change(changes) {
    this.values = this.with(changes).values;
    remember(changes);
  }

  /** With other request values and excluded rows. @param {Arguments} sent */
  sending(sent) {
    return this.with({ ...Object.fromEntries(Object.keys(this.values).filter(isSent).map((name) => [name, null])), ...sent });
  }

  /** What gives the same values, whatever arrives later. @param {string | null} asOf null for the latest */
  pinned(asOf) {
    const { stored_time, receipt } = this.project;
    return this.with({ known_at: stored_time, page_receipt: asOf ? null : receipt, as_of: asOf ?? this.latest() });
  }

  /** Without an as_of, an address with a receipt means the receipt's instant. */
  latest() {
    return this.values.receipt ? 'latest' : null;
  }

  /** @param {string} page @param {Arguments} subject */
  address(page, subject) {
    return address(page, { ...subject, ...this.values, ...subject });
  }

  /** @param {string} page @param {Arguments} subject */
  go(page, subject) {
    go(page, { ...subject, ...this.values, ...subject });
  }

  /** A route's parameters for an instant. @param {string | null} [asOf] none for the latest */
  when(asOf) {
    return !asOf || asOf.toLowerCase() === 'latest' ? { receipt: this.project.receipt } : { as_of: asOf, known_at: this.project.stored_time };
  }

  /** The request values that a view takes, the excluded rows and the business date. @param {View} view @returns {State} */
  sent(view) {
    const taken = Object.entries(this.values).filter(([name]) => name === 'effective_at' || name.startsWith(EXCLUDE) || view.request.some((each) => REQUEST + each === name));
    return Object.fromEntries(taken);
  }

  /** Whether the model's receipt did not know a change, or one of the rows that it looked up. @param {Cause} change */
  isMissed(change) {
    const batch = this.held?.batch ?? Infinity;
    return [change, ...Object.values(change.lookups ?? {})].some((each) => each !== null && each.batch > batch);
  }

  /** @param {string} name of a table */
  sourceOf(name) {
    return this.project.tables.find((each) => each.table === name)?.source ?? '';
  }

  isPinned() {
    return Boolean(this.values.known_at ?? this.values.page_receipt);
  }

  banner() {
    const { page, state } = current();
    const now = link(address(page, { ...state, known_at: null, page_receipt: null }), 'Show what is known now');
    return this.isPinned() && notice('info', 'This shows what was stored by ', time(this.values.known_at ?? this.project.stored_time), '. ', now);
  }
}
