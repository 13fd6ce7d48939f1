import { h } from './dom.js';

/**
 * Asks a question in a modal dialog.
 * @param {{title: string, text: string, confirm: string, danger?: boolean, error?: string, more?: Child,
 *   field?: {label: string, type?: string, pattern?: string, title?: string}}} question
 * @param {AbortSignal} [signal] of the page that asks, with which the dialog ends
 * @returns {Promise<string | null>} the field's text, which is required, or null if the user declines
 */
export function ask({ title, text, confirm, danger, error, more, field }, signal) {
  return new Promise((resolve) => {
    const { label, ...attributes } = field ?? {};
    const input = h('input', { id: 'answer', required: true, pattern: '.*\\S.*', autocomplete: 'off', ...attributes });
    /** @param {SubmitEvent} event */
    const submit = (event) => {
      event.preventDefault();
      dialog.close('yes');
    };
    const close = () => {
      dialog.remove();
      resolve(dialog.returnValue === 'yes' ? input.value.trim() : null);
    };
    /** @type {HTMLDialogElement} */
    const dialog = h(
      'dialog',
      { 'aria-labelledby': 'question', close },
      h(
        'form',
        { submit },
        h('h2', { id: 'question' }, title),
        h('p', {}, text),
        more,
        error && h('p', { class: 'notice bad', role: 'alert' }, error),
        field && h('label', {}, label, input),
        h(
          'div',
          { class: 'buttons' },
          h('button', { type: 'button', click: () => dialog.close() }, 'Cancel'),
          h('button', { class: danger ? 'danger' : 'primary' }, confirm),
        ),
      ),
    );
    signal?.addEventListener('abort', () => dialog.open && dialog.close());
    document.body.append(dialog);
    dialog.showModal();
  });
}
