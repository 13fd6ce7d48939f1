// Decisions: what a model saw beside what is known now, and the list of those that later knowledge would have altered.

import { address, go } from './address.js';
import { get } from './api.js';
import { EXCLUDE, REQUEST } from './context.js';
import { h } from './dom.js';
import { choice, field, form, submit } from './forms.js';
import { answered, caveats, paged } from './loading.js';
import { absent, badge, card, counted, empty, facts, featureValue, keyValue, link, notice, row, table, time, transition, value } from './parts.js';

const CAUSES = {
  late_change: 'Late change',
  repair: 'May have been wrong, as a later repair shows',
  redefined: 'Defined otherwise since',
  removed: 'No longer a feature',
  dated_later: 'Counted a commit that is dated after the instant',
};

/** @param {State} state */
export async function decisionsPage(state) {
  const controls = form(
    (values) => go('decisions', values),
    field('Decision', 'id', state.id, { placeholder: 'Its id, or none for a list' }),
    field('Model', 'model', state.model),
    field('Recorded since', 'since', state.since, { size: 'instant', placeholder: 'an instant' }),
    choice('List', 'changed', state.changed, [['', 'All'], ['true', 'Altered by late changes or repairs']]),
    submit('Show'),
  );
  const { id } = state;
  return [controls, id ? answered(() => get(['decisions', id]), detail) : list(state)];
}

/** @param {State} state */
function list({ model, since, changed }) {
  let unchecked = 0;
  /** A search goes on until it has something to show. @param {string | null} after @returns {Promise<DecisionPage>} */
  const ask = async (after) => {
    /** @type {DecisionPage} */
    const page = await get(['decisions'], { model, since, changed, after });
    unchecked += page.unchecked;
    const detail = `${counted(unchecked, 'decision')} so far could not be compared: they are erased, or their receipts are refused.`;
    return page.decisions.length === 0 && page.next !== null ? ask(page.next) : { ...page, caveats: unchecked > 0 ? [{ code: 'not_compared', detail }] : [] };
  };
  /** @param {DecisionPage} page */
  const rowsOf = ({ decisions }) =>
    decisions.map((each) =>
      row([
        link(address('decisions', { id: each.id }), value(each.id)),
        time(each.recorded),
        value(each.model),
        each.erased ? absent('erased') : featureValue(each.result),
        changed && [each.problem, each.differences?.map((one) => h('div', {}, `${one.view}:${one.feature} `, transition(one.served, one.now), ' ', cause(one)))],
      ]),
    );
  return paged(['Decision', 'Recorded', 'Model', 'Result', changed ? 'Differences' : ''], ask, rowsOf, empty(changed ? 'None would have been altered' : 'No decisions', 'A read that carries a decision id is recorded here.'));
}

/** @param {ValueDifference} difference */
function cause(difference) {
  return badge(['late_change', 'repair'].includes(difference.cause) ? 'warn' : 'plain', CAUSES[difference.cause]);
}

/** @param {Decision} decision */
function detail(decision) {
  const { id, model, caller, recorded, as_of, receipt, result, request, served, now, changed, verified, problem } = decision;
  const summary = facts({
    Model: value(model),
    'Feature set': request?.feature_sets.join(', ') || null,
    'As of': time(as_of),
    Recorded: [time(recorded), ' for ', h('bdi', {}, caller.name)],
    Result: result === null ? absent('none') : featureValue(result),
    Receipt: value(receipt),
  });
  return [
    card(['Decision ', value(id)], summary, served && badge(changed ? 'warn' : 'good', changed ? 'Would have been altered' : 'Not altered')),
    problem && notice('warn', problem),
    served && !verified && notice('bad', 'These are not all the values that were served, since their digest is another. See the caveats.'),
    caveats(served?.results ?? [], 'Under the receipt: '),
    caveats(now?.results ?? [], 'Now: '),
    served?.results.map((read, place) => readCard(decision, read, place)),
  ];
}

/** Each value leads to the changes behind it, as they were known then or are known now. @param {Decision} decision @param {ServedRead} read @param {number} place */
function readCard({ receipt, as_of, served, now, differences }, { view, entity, values, request = {}, exclude = {} }, place) {
  const sent = Object.fromEntries([...Object.entries(request).map(([name, each]) => [REQUEST + name, each]), ...Object.entries(exclude).map(([name, each]) => [EXCLUDE + name, each])]);
  const rows = Object.entries(values).map(([feature, saw]) => {
    const subject = { view, entity, feature, effective_at: served?.effective_at, ...sent };
    const difference = differences.find((each) => each.read === place && each.feature === feature);
    const known = now && difference?.cause !== 'removed' ? link(address('entity', { ...subject, as_of, receipt }), featureValue(difference ? difference.now : saw)) : absent('none');
    return row([feature, link(address('entity', { ...subject, page_receipt: receipt }), featureValue(saw)), known, difference && cause(difference)], difference !== undefined);
  });
  const given = Object.fromEntries(Object.entries(sent).map(([name, each]) => [name, value(each)]));
  return card([`${view} `, keyValue(entity)], [h('div', { class: 'across' }, facts(given)), table(['Feature', 'The model saw', 'Known now of that instant', ''], rows)]);
}
