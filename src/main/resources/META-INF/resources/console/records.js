// The pages that others link to: every version of a row, and all that a source transaction changed.

import { splitKey } from './address.js';
import { get } from './api.js';
import { changeDetail, compareRows, EFFECT_HEADINGS, effectRow, headline, omissions, provenance, standpoint, transactionLink } from './changes.js';
import { h } from './dom.js';
import { card, caveats, disclosure, empty, notice, paged, row, table, time, value } from './parts.js';

/** @param {State} state */
export async function rowPage(state) {
  const { table: name = '', key = '' } = state;
  const at = await standpoint(state);
  /** @param {string | null} after */
  const page = async (after) => {
    /** @type {{versions: Change[], next: string | null, caveats: Caveat[]}} */
    const answer = await get(['tables', name, 'rows', splitKey(key), 'history'], { receipt: at.project.receipt, after });
    const rows = answer.versions.map((version) =>
      row([time(version.event_time), transactionLink(version, at), disclosure(headline(version), () => changeDetail(version, at))]),
    );
    return { rows, next: answer.next, notes: caveats(answer.caveats) };
  };
  return card([`${name} `, value(key)], paged(['Event time', 'Transaction', 'Version'], page, empty('This row has no history')));
}

/** @param {State} state */
export async function transactionPage(state) {
  const { source = '', id = '' } = state;
  const at = await standpoint(state);
  const effects = table(EFFECT_HEADINGS, []);
  const features = card('Features, without and with the commits of its instant', effects);
  features.hidden = true;
  /** An entity whose rows are on several pages comes with each. @type {Set<string>} */
  const listed = new Set();
  /** @param {string | null} after */
  const page = async (after) => {
    /** @type {Transaction} */
    const answer = await get(['sources', source, 'transactions', id], { receipt: at.project.receipt, after });
    for (const effect of answer.features.filter((each) => !listed.has(JSON.stringify(each)))) {
      listed.add(JSON.stringify(effect));
      effects.querySelector('tbody')?.append(effectRow(effect, at));
      features.hidden = false;
    }
    for (const doubt of omissions(answer).filter((each) => !listed.has(each))) {
      listed.add(doubt);
      features.append(notice('warn', doubt));
      features.hidden = false;
    }
    const rows = answer.changes.map((change) => {
      const { before, after } = change;
      const body = () => h('div', { class: 'halves' }, (before || after) && compareRows(['Before', 'After'], before, after), provenance(change, at));
      return row([disclosure(headline(change), body, answer.changes.length <= 3)]);
    });
    return { rows, next: answer.next };
  };
  return h('div', { class: 'stack' }, card([`${source} `, value(id)], paged(['Changes'], page, empty('It changed no row'))), features);
}
