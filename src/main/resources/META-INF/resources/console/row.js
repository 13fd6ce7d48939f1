// Every version of a row.

import { splitKey } from './address.js';
import { get } from './api.js';
import { changeDetail, headline, transactionLink } from './changes.js';
import { paged } from './loading.js';
import { card, empty, keyValue, openingRow, time } from './parts.js';

/** @param {State} state @param {import('./context.js').Context} context */
export function rowPage({ table = '', key = '' }, context) {
  /** @param {{versions: Change[], next: string | null}} answer */
  const rowsOf = ({ versions }) =>
    versions.map((version) => openingRow([time(version.event_time), transactionLink(version, context)], headline(version, context), () => changeDetail(version, context)));
  const versions = paged(
    ['Event time', 'Transaction', 'Version'],
    (after) => get(['tables', table, 'rows', splitKey(key), 'history'], { ...context.when(), after }),
    rowsOf,
    empty('This row has no history'),
  );
  return card([`${table} `, keyValue(key)], versions);
}
