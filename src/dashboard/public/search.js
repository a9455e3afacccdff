// The page on which a connector's index is searched, an item is explained, and a reader's filter is shown.
import { get } from './api.js';
import { html, nothing } from './html.js';
import { badge, callout } from './parts.js';

const TONES = { synced: 'ok', excluded: 'neutral', deadLetter: 'failing' };

/** Only the answer to the latest question is shown. */
function asker(view, name, query) {
  return async (event) => {
    event.preventDefault();
    const asked = { waiting: true };
    view.set({ [name]: asked });
    const path = `connectors/${view.connector}/${name}`;
    const answer = await get(path, query(new FormData(event.target)), true).catch((problem) => ({
      problem,
    }));
    Object.assign(asked, { waiting: false, ...answer });
    view.set({});
  };
}

/** A document chooses its own URL, so only the web's schemes become links. */
function hit({ title, url, passage, headings = [], page }) {
  const place = [...headings, page && `page ${page}`].filter(Boolean).join(' › ');
  const linked = /^https?:\/\//i.test(url ?? '');
  return html`<li>
    <h3>${linked ? html`<a href=${url} target="_blank" rel="noreferrer">${title}</a>` : title}</h3>
    <p class="muted">${place}</p>
    <p class="passage">${passage}</p>
    ${url && !linked ? html`<code>${url}</code>` : nothing}
  </li>`;
}

function outcome(asked, show) {
  if (!asked) return nothing;
  if (asked.waiting) return html`<p class="blank">Asking…</p>`;
  return asked.problem ? callout('failing', asked.problem) : show(asked);
}

function warned(warnings = []) {
  return warnings.map((message) => callout('attention', { message }));
}

function hits({ hits: found, warnings }) {
  return html`${warned(warnings)}
  ${
    found.length > 0
      ? html`<ol class="hits">
          ${found.map(hit)}
        </ol>`
      : html`<p class="blank">Nothing was found.</p>`
  }`;
}

function verdict({ verdict: word, reason, remedy, access, warnings }) {
  const admission = access
    ? badge(access.allowed ? 'ok' : 'failing', access.allowed ? 'may read' : 'kept out')
    : nothing;
  return html`${warned(warnings)}
    <div class="hits">
      <p>${badge(TONES[word] ?? 'attention', word)} ${admission} ${reason}</p>
      <p class="muted">${remedy}</p>
    </div>`;
}

/** A name may hold a space or a comma, so each principal has a line. */
function principalsIn(form) {
  return (form.get('as') ?? '')
    .split(/\r?\n/)
    .map((line) => line.trim())
    .filter(Boolean);
}

function readerField(label) {
  return html`<textarea
    name="as"
    rows="2"
    aria-label=${label}
    placeholder="user:NAME or group:NAME, one on each line"
  ></textarea>`;
}

function filterCard(view) {
  const shown = ({ filter, warnings }) =>
    html`${warned(warnings)}
      <pre class="filter" tabindex="0">${JSON.stringify(filter)}</pre>`;
  return html`<section class="card" aria-label="Filter">
    <header><h2>The filter for an application's queries</h2></header>
    <form class="ask" @submit=${asker(view, 'access', (form) => ({ as: principalsIn(form) }))}>
      ${readerField('Filter for')}
      <button>Show filter</button>
    </form>
    <div aria-live="polite">${outcome(view.access, shown)}</div>
  </section>`;
}

export function searchPage({ status }, view) {
  const { connector, targets, permissions } = status;
  const question = (form) =>
    form.has('unfiltered')
      ? { q: form.get('q'), unfiltered: true }
      : { q: form.get('q'), as: principalsIn(form) };
  const naming = (form) => ({
    target: form.get('target') ?? undefined,
    key: form.get('key').trim().split(/\r?\n/),
    as: principalsIn(form),
  });
  return html`
    <div class="title">
      <h1 tabindex="-1">Search <a href="#/connectors/${connector}">${connector}</a></h1>
    </div>
    <section class="card" aria-label="Search">
      <form class="ask" @submit=${asker(view, 'search', question)}>
        <input
          name="q"
          type="search"
          required
          aria-label="Question"
          placeholder="Words, or a question"
        />
        ${permissions ? html`${readerField('Search as')}<label><input type="checkbox" name="unfiltered" /> Unfiltered</label>` : nothing}
        <button>Search</button>
      </form>
      <div aria-live="polite">${outcome(view.search, hits)}</div>
    </section>
    <section class="card" aria-label="Explain">
      <header><h2>Why is an item there, or not?</h2></header>
      <form class="ask" @submit=${asker(view, 'explain', naming)}>
        ${
          targets.length > 1
            ? html`<select name="target" aria-label="Target">
                ${targets.map(({ target }) => html`<option>${target}</option>`)}
              </select>`
            : nothing
        }
        <textarea
          name="key"
          rows="2"
          required
          aria-label="Key"
          placeholder="A path, a URL or a key, one line for each part"
        ></textarea>
        ${permissions ? readerField('Explain for') : nothing}
        <button>Explain</button>
      </form>
      <div aria-live="polite">${outcome(view.explain, verdict)}</div>
    </section>
    ${permissions ? filterCard(view) : nothing}
  `;
}
