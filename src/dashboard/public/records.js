import { actionButton } from './actions.js';
import { capital, counted, dateTime, duration, number, percent } from './format.js';
import { html, nothing, repeat } from './html.js';
import { badge, table, temporalLink, when } from './parts.js';

export const STATS = ['added', 'modified', 'deleted', 'unchanged', 'errors'];

const TONES = { succeeded: 'ok', held: 'attention', incomplete: 'attention', failed: 'failing' };

export const kindOf = ({ kind, action }) => (action ? `${kind} (${action})` : kind);

/** `view.cursors[list]` holds the cursor of each page that was turned. */
function pager(view, list, next) {
  const cursors = view.cursors[list];
  if (cursors.length === 0 && next === null) return nothing;
  const turn = (to) => view.reload({ cursors: { ...view.cursors, [list]: to } });
  const back = () => cursors.length > 0 && turn(cursors.slice(0, -1));
  const forward = () => next !== null && next !== cursors.at(-1) && turn([...cursors, next]);
  return html`<div class="pager">
    <button aria-disabled=${cursors.length === 0} @click=${back}>Previous</button>
    <span class="muted">Page ${cursors.length + 1}</span>
    <button aria-disabled=${next === null} @click=${forward}>Next</button>
  </div>`;
}

export function holdCard(hold, view, refusal) {
  const open = hold.status === 'open';
  const more = hold.count - hold.samples.length;
  return html`<section class="card hold ${open ? 'attention' : ''}" aria-label="Hold">
    <header>
      <h2>${counted(hold.count, 'deletion')} ${open ? 'held' : 'rejected'}</h2>
      <span class="muted">
        ${percent(hold.share)} of ${counted(hold.documents, 'document')} · found
        ${when(hold.createdAt, view.now)}
      </span>
      <div class="end buttons">
        ${open ? actionButton(view, 'reject', { hold }) : nothing}
        ${open ? actionButton(view, 'approve', { hold, refusal }) : nothing}
      </div>
    </header>
    <div class="body">
      <p>${hold.reason}</p>
      ${open ? nothing : html`<p>They stay until keelsync reconcile judges them again.</p>`}
      <ul class="ids">
        ${hold.samples.map((id) => html`<li><code>${id}</code></li>`)}
      </ul>
      ${more > 0 ? html`<p class="muted">and ${number(more)} more</p>` : nothing}
    </div>
  </section>`;
}

function runRows(run, { now, health }) {
  const notes = [
    run.error?.message.replace(`${run.connector}: `, ''),
    run.held > 0 && `${counted(run.held, 'deletion')} held`,
    run.wouldDelete !== undefined && `would delete ${number(run.wouldDelete)}`,
    run.skipped &&
      `${number(run.skipped.count)} skipped: ${Object.keys(run.skipped.byExtension).join(', ')}`,
    run.notDue && `${counted(run.notDue, 'page')} not due`,
    run.drift && driftText(run.drift),
    ...(run.warnings ?? []),
  ].filter(Boolean);
  const cell = (count) => html`<td class="number ${count ? '' : 'muted'}">${number(count)}</td>`;
  const link = temporalLink(health?.temporalUi, 'Temporal', run.workflowId, run.workflowRunId);
  return html`<tbody>
    <tr>
      <td>${when(run.startedAt, now)}</td>
      <td>${kindOf(run)}</td>
      <td>${badge(TONES[run.outcome] ?? 'neutral', capital(run.outcome ?? 'running'))}</td>
      <td class="number">${duration(Math.max(0, run.durationSeconds))}</td>
      ${STATS.map((stat) => cell(run.stats[stat]))}
      <td class="number">
        ${link === nothing ? html`<code title=${run.workflowId}>${run.id.slice(0, 8)}</code>` : link}
      </td>
    </tr>
    ${notes.map(
      (note) =>
        html`<tr class="why">
          <td colspan="10" class="muted">${note}</td>
        </tr>`,
    )}
  </tbody>`;
}

export function driftText({ missing, stale, orphaned }) {
  return `${number(missing)} missing, ${number(stale)} stale, ${number(orphaned)} orphaned`;
}

export function runsCard({ items, next }, view) {
  const headings = [
    'Started',
    'Kind',
    'Outcome',
    '#Took',
    ...STATS.map((stat) => `#${capital(stat)}`),
    '#Run',
  ];
  const body = repeat(
    items,
    ({ id }) => id,
    (run) => runRows(run, view),
  );
  return html`<section class="card">
    <header>
      <h2>Runs</h2>
      <div class="end">${pager(view, 'runs', next)}</div>
    </header>
    ${items.length > 0 ? table('Runs', headings, body) : html`<p class="blank">No runs yet.</p>`}
  </section>`;
}

export function deadLettersCard({ items, next }, total, view, refusal) {
  if (total === 0) return nothing;
  const row = ({ id, reason, attempts, lastAt }) =>
    html`<tr>
      <td class="text"><code>${id}</code></td>
      <td class="text">${reason}</td>
      <td class="number">${number(attempts)}</td>
      <td class="number">${when(lastAt, view.now)}</td>
    </tr>`;
  const body = html`<tbody class="ruled">
    ${items.map(row)}
  </tbody>`;
  return html`<section class="card">
    <header>
      <h2>${counted(total, 'dead letter')}</h2>
      <div class="end buttons">
        ${pager(view, 'deadLetters', next)} ${actionButton(view, 'retry', { refusal })}
      </div>
    </header>
    ${table('Dead letters', ['Item', 'Reason', '#Attempts', '#Last tried'], body)}
  </section>`;
}

export function schemaCard({ checkedAt, history }, { now }) {
  if (checkedAt === null) return nothing;
  const entry = ({ foundAt, changes }) =>
    html`<dt>${dateTime(foundAt)}</dt>
      <dd>${changes.map((change) => html`<p>${change}</p>`)}</dd>`;
  return html`<section class="card" aria-label="Schema changes">
    <header>
      <h2>Schema changes</h2>
      <span class="muted">last read ${when(checkedAt, now)}</span>
    </header>
    ${
      history.length > 0
        ? html`<dl class="body changes">${history.map(entry)}</dl>`
        : html`<p class="blank">No change has been seen.</p>`
    }
  </section>`;
}
