// The console's state is in the address's fragment, as #/page?name=value, which no server or proxy sees.

/** @param {Arguments} values the empty ones are left out */
export function query(values) {
  const given = Object.entries(values).filter(([, value]) => value != null && value !== '');
  const text = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return text && `?${text.replaceAll('%3A', ':')}`;
}

/** @param {string} page @param {Arguments} [state] */
export function address(page, state = {}) {
  return `#/${page}${query(state)}`;
}

/** @returns {{page: string, state: State}} */
export function current() {
  const [, page, rest] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { page: page || 'overview', state: Object.fromEntries(new URLSearchParams(rest)) };
}

/** Shows a page, or loads it anew if it is the one that shows. @param {string} page @param {Arguments} state */
export function go(page, state) {
  const before = location.hash;
  location.hash = address(page, state);
  if (location.hash === before) {
    dispatchEvent(new HashChangeEvent('hashchange'));
  }
}

/** Notes a change that the page has made by itself. @param {Arguments} changes */
export function remember(changes) {
  const { page, state } = current();
  history.replaceState(null, '', address(page, { ...state, ...changes }));
}

/** The text of a key or an entity, as answers spell it. @param {string[]} parts */
export function joinKey(parts) {
  return parts.map((part) => part.replaceAll('%', '%25').replaceAll(',', '%2C')).join(',');
}

/** @param {string} key */
export function splitKey(key) {
  return key.split(',').map((part) => part.replaceAll('%2C', ',').replaceAll('%25', '%'));
}
