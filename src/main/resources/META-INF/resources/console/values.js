// Reads an entity's values, of which some may need request values, and some may fail.

import { splitKey } from './address.js';
import { get, Problem } from './api.js';
import { REQUEST } from './context.js';
import { absent, facts, featureValue, value } from './parts.js';

/** @typedef {import('./context.js').Context} Context */
/** @typedef {Values & {failures: Map<string, string>}} Reading */

/** @param {Feature} feature @param {Context} context */
export function missingValues(feature, context) {
  return feature.request.filter((name) => !context.values[REQUEST + name]);
}

/**
 * @param {View} view @param {string} entity @param {Context} context @param {Arguments} when
 * @returns {Promise<Reading | null>} null if every feature lacks a request value
 */
export async function read(view, entity, context, when) {
  /** @param {string} [features] @returns {Promise<Values>} */
  const ask = (features) => get(['features', view.view, splitKey(entity)], { ...when, ...context.sent(view), features });
  const names = view.features.filter((feature) => missingValues(feature, context).length === 0).map(({ feature }) => feature);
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
      caveats: answers.flatMap((answer) => answer.caveats),
      failures: new Map(each.flatMap((result, i) => (result.status === 'rejected' ? [[names[i], result.reason.message]] : []))),
    };
  }
}

/** A feature's value, or why it has none. @param {Feature | undefined} feature @param {Reading | null} reading @param {Context} context */
export function shownValue(feature, reading, context) {
  if (!feature) {
    return absent('not defined');
  }
  const missing = missingValues(feature, context);
  if (missing.length > 0) {
    return absent(`needs ${missing.join(', ')}`);
  }
  return reading && Object.hasOwn(reading.values, feature.feature) ? featureValue(reading.values[feature.feature]) : absent('failed');
}

/** @param {Feature} feature */
export function definition(feature) {
  return facts(Object.fromEntries(Object.entries(feature.definition).map(([name, text]) => [name, value(text)])));
}
