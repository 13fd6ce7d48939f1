// Instants are shown as the service spells them, and reckoned with as whole microseconds, which a Date would cut.

export const SECOND = 1_000_000n;

/** @param {string} instant as the service spells it */
export function micros(instant) {
  const [seconds, fraction = ''] = instant.slice(0, -1).split('.');
  return BigInt(Date.parse(`${seconds}Z`)) * 1000n + BigInt(fraction.padEnd(6, '0').slice(0, 6));
}

/** @param {bigint} at in microseconds */
export function instant(at) {
  const fraction = ((at % SECOND) + SECOND) % SECOND;
  const digits = String(fraction).padStart(6, '0').replace(/(000)+$/, '');
  return `${new Date(Number((at - fraction) / 1000n)).toISOString().slice(0, -5)}${digits && '.'}${digits}Z`;
}

/** The same instant, with the clock and the offset of a zone. @param {string} at as the service spells it @param {string} zone */
export function inZone(at, zone) {
  const format = new Intl.DateTimeFormat('en-US', { timeZone: zone === 'Z' ? 'UTC' : zone.replace(/^(UTC|GMT|UT)(?=[+-])/, ''), timeZoneName: 'longOffset' });
  const [offset = 'Z', sign = '+', hours = 0, minutes = 0, seconds = 0] = /([+-])(\d\d):(\d\d)(?::(\d\d))?$/.exec(format.format(new Date(at))) ?? [];
  const ahead = BigInt(sign + (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds))) * SECOND;
  return ahead === 0n ? at : instant(micros(at) + ahead).replace('Z', offset);
}

/** @type {[string, number][]} */
const UNITS = [['d', 86_400e6], ['h', 3600e6], ['min', 60e6], ['s', 1e6], ['ms', 1e3]];

/** A length of time, rounded to three digits. @param {bigint | number} length in microseconds */
export function duration(length) {
  const [unit, size] = UNITS.find(([, least]) => Math.abs(Number(length)) >= least) ?? ['µs', 1];
  return `${Number((Number(length) / size).toPrecision(3))} ${unit}`;
}

/** @param {string} from @param {string} to */
export function between(from, to) {
  return duration(micros(to) - micros(from));
}

/** @param {bigint} a @param {bigint} b */
export const earliest = (a, b) => (a < b ? a : b);

/** @param {bigint} a @param {bigint} b */
export const latest = (a, b) => (a > b ? a : b);
