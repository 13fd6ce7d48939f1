// All that a source transaction changed: rows, features and closed windows.

import { get } from './api.js';
import { beforeAndAfter, headline, provenance } from './changes.js';
import { h } from './dom.js';
import { answered, paged } from './loading.js';
import { card, counted, disclosure, empty, keyValue, link, notice, row, table, transition, value } from './parts.js';
import { entryValue, windowStart } from './windows.js';

const BRIEF_CHANGES = 10;
const EFFECT_HEADINGS = ['Entity', 'Feature', 'Step'];

/** @typedef {import('./context.js').Context} Context */

/** @param {State} state @param {Context} context */
export function transactionPage({ source = '', id = '' }, context) {
  const effects = table(EFFECT_HEADINGS, []);
  const features = card('Features, without and with the commits of its instant', effects);
  features.hidden = true;
  /** An entity whose rows are on several pages comes with each. @type {Set<string>} */
  const listed = new Set();
  /** @param {Transaction} answer */
  const rowsOf = (answer) => {
    for (const effect of answer.features.filter((each) => !listed.has(JSON.stringify(each)))) {
      listed.add(JSON.stringify(effect));
      effects.querySelector('tbody')?.append(effectRow(effect, context));
    }
    for (const doubt of omissions(answer).filter((each) => !listed.has(each))) {
      listed.add(doubt);
      features.append(notice('warn', doubt));
    }
    features.hidden = listed.size === 0;
    return answer.changes.map((change) => {
      const body = () => h('div', { class: 'halves' }, change.key !== null && beforeAndAfter(change), provenance(change, context));
      return row([disclosure(headline(change, context), body, answer.changes.length <= 3)]);
    });
  };
  const changes = paged(['Changes'], (after) => get(['sources', source, 'transactions', id], { ...context.when(), after }), rowsOf, empty('It changed no row'));
  return [card([`${source} `, value(id)], changes), features, revisedWindows(source, id, context, (list) => card('Closed windows for which it came late', list))];
}

/** @param {string} source @param {string} id @param {Context} context */
export function briefTransaction(source, id, context) {
  /** @param {Transaction} answer */
  const show = (answer) => {
    const { changes, features, next } = answer;
    const doubts = omissions(answer);
    const rows = new Set(changes.flatMap((each) => (each.key === null ? [] : [JSON.stringify([each.table, each.key])]))).size;
    const did = [
      ...changes.filter((each) => each.key === null).map((each) => `truncated ${each.table}`),
      `changed ${next === null && doubts.length === 0 ? '' : 'at least '}${rows > 0 ? `${counted(rows, 'row')} and ` : ''}${counted(features.length, 'feature')}`,
    ];
    return disclosure(`At its own instant, its transaction ${[...new Set(did)].join(', and ')}`, () => [
      h('ul', {}, changes.map((each) => h('li', {}, headline(each, context)))),
      features.length > 0 && table(EFFECT_HEADINGS, features.map((effect) => effectRow(effect, context))),
      doubts.map((doubt) => notice('warn', doubt)),
    ]);
  };
  return [
    answered(() => get(['sources', source, 'transactions', id], { ...context.when(), limit: BRIEF_CHANGES }), show),
    revisedWindows(source, id, context, (list) => [h('p', {}, 'It came late for these closed windows:'), list]),
  ];
}

/** @param {string} source @param {string} id @param {Context} context @param {(list: Child) => Child} frame if there are any */
function revisedWindows(source, id, context, frame) {
  /** @param {RevisedWindows} answer */
  const show = ({ features, complete }) => {
    const rows = features.flatMap(({ view, feature, late_changes }) =>
      late_changes.map((late) =>
        row([
          link(context.address('windows', { view, feature, entity: late.entity }), [`${view} `, keyValue(late.entity), ` ${feature}`]),
          windowStart(late.start, view, feature, context),
          entryValue(late),
        ]),
      ),
    );
    return [rows.length > 0 && frame(table(['Of', 'Window from', 'Value after it'], rows)), !complete && notice('warn', 'It may have come late for more windows than are listed.')];
  };
  const tumbles = context.project.views.some((view) => view.features.some((feature) => feature.lists_windows));
  return tumbles && answered(() => get(['sources', source, 'transactions', id, 'windows'], context.when()), show);
}

/** A sentence for each thing that it may have changed beyond its listed features. @param {Transaction} transaction */
function omissions({ failed_features, unlisted_views }) {
  return [
    ...failed_features.map(({ view, feature, detail }) => `${view}:${feature} may have changed too. ${detail}`),
    ...unlisted_views.map((view) => `The view ${view} looks up these rows, and may have changed too.`),
  ];
}

/** Its values are without request values and excluded rows, and so are those of its link. @param {Effect} effect @param {Context} context */
function effectRow({ view, entity, feature, at: as_of, old_value, new_value }, context) {
  const target = context.sending({}).address('entity', { view, entity, feature, as_of });
  return row([[`${view} `, keyValue(entity)], link(target, feature), transition(old_value, new_value)]);
}
