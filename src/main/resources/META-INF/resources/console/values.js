// Reads an entity's values, of which some may need request values, and some may fail.

import { splitKey } from './address.js';
import { get, Problem } from './api.js';
import { absent, featureValue } from './parts.js';

const REQUEST = 'request.';
const EXCLUDE = 'exclude.';

/** @typedef {Values & {failures: Map<string, string>}} Reading */

/**
 * The parameters that a model may have sent along, which no receipt holds.
 * @param {View} view @param {State} state
 */
export function sendable(view, state) {
  const excluded = Object.keys(state).filter((name) => name.startsWith(EXCLUDE));
  return [...new Set([...view.request.map((name) => REQUEST + name), ...(state.receipt ? [EXCLUDE + view.table] : []), ...excluded])];
}

/** Those of them that an address has. @param {View} view @param {State} state @returns {State} */
export function sent(view, state) {
  return Object.fromEntries(sendable(view, state).flatMap((name) => (state[name] ? [[name, state[name]]] : [])));
}

/** @param {Feature} feature @param {State} state */
export function missingValues(feature, state) {
  return feature.request.filter((name) => !state[REQUEST + name]);
}

/**
 * @param {View} view @param {State} state @param {Arguments} when
 * @returns {Promise<Reading | null>} null if every feature lacks a request value
 */
export async function read(view, state, when) {
  /** @param {string} [features] @returns {Promise<Values>} */
  const ask = (features) => get(['features', view.view, splitKey(state.entity ?? '')], { ...when, ...sent(view, state), features });
  const names = view.features.filter((feature) => missingValues(feature, state).length === 0).map(({ feature }) => feature);
  if (names.length === 0) {
    return null;
  }
  try {
    return { ...(await ask(names.length < view.features.length ? names.join(',') : undefined)), failures: new Map() };
  } catch (failure) {
    if (!(failure instanceof Problem && failure.code === 'feature_failed')) {
      throw failure;
    }
    // One expression that fails must not hide the others.
    const each = await Promise.allSettled(names.map(ask));
    const answers = each.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
    if (answers.length === 0) {
      throw failure;
    }
    return {
      ...answers[0],
      values: Object.assign({}, ...answers.map((answer) => answer.values)),
      caveats: [...new Map(answers.flatMap((answer) => answer.caveats).map((caveat) => [caveat.detail, caveat])).values()],
      failures: new Map(each.flatMap((result, i) => (result.status === 'rejected' ? [[names[i], result.reason.message]] : []))),
    };
  }
}

/** A feature's value, or why it has none. @param {View | undefined} view @param {string} name @param {Reading | null} reading @param {State} state */
export function shownValue(view, name, reading, state) {
  const feature = view?.features.find((each) => each.feature === name);
  if (!feature) {
    return absent('not defined');
  }
  const missing = missingValues(feature, state);
  if (missing.length > 0) {
    return absent(`needs ${missing.join(', ')}`);
  }
  return reading && Object.hasOwn(reading.values, name) ? featureValue(reading.values[name]) : absent('failed');
}
