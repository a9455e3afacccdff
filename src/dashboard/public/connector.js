import { actionButton } from './actions.js';
import { get, getAll } from './api.js';
import { bars, totalOf } from './chart.js';
import { bytes, capital, dateTime, duration, number, percent, scheduleText } from './format.js';
import { html, nothing, repeat } from './html.js';
import {
  callout,
  healthBadge,
  lastSuccess,
  nextRun,
  orNone,
  progressBar,
  progressText,
  temporalLink,
} from './parts.js';
import {
  deadLettersCard,
  driftText,
  holdCard,
  kindOf,
  runsCard,
  schemaCard,
  STATS,
} from './records.js';

const PAGE_SIZE = 10;
const RANGES = { '3h': '3 hours', '24h': '24 hours', '7d': '7 days', '30d': '30 days' };

export async function loadConnector({ connector, range, cursors }) {
  const path = `connectors/${connector}`;
  const [status, { bins }, holds, runs, deadLetters, schema] = await Promise.all([
    get(path),
    get(`${path}/activity`, { range }),
    getAll(`${path}/holds`),
    get(`${path}/runs`, { limit: PAGE_SIZE, after: cursors.runs.at(-1) }),
    get(`${path}/dead-letters`, { limit: PAGE_SIZE, after: cursors.deadLetters.at(-1) }),
    get(`${path}/schema`),
  ]);
  return { status, bins, holds, runs, deadLetters, schema };
}

function controls(status, view, halted) {
  const { desired, mode, sharedKeyspace, awaitsResume } = status;
  const running = desired === 'running';
  const undrainable =
    (sharedKeyspace && 'A shared Redis keyspace cannot be drained.') ||
    (desired === 'drained' &&
      (status.phase === 'drained'
        ? 'It is drained already.'
        : 'A drain was asked for, and has not ended.'));
  return html`
    ${mode === 'scan' ? actionButton(view, 'sync', { refusal: halted }) : nothing}
    ${running && awaitsResume ? actionButton(view, 'resume') : nothing}
    ${actionButton(view, running ? 'pause' : 'resume')}
    ${actionButton(view, 'drain', { refusal: undrainable })}
  `;
}

function facts(status, { now }) {
  const { phase, mode, lagSeconds, retainedWalBytes, workers, drift } = status;
  const pairs = [
    ['Phase', phase],
    ['Last success', lastSuccess(status, now)],
    ...(mode === 'scan'
      ? [['Next run', nextRun(status, now)]]
      : [
          ['Lag', orNone(lagSeconds, duration)],
          ['Retained WAL', orNone(retainedWalBytes, bytes)],
        ]),
    ['Workers', number(workers)],
    ...(drift ? [['Drift at the last verify', driftText(drift)]] : []),
  ];
  return html`<dl class="card figures">${pairs.map(figure)}</dl>`;
}

function figure([name, value]) {
  return html`<div>
    <dt>${name}</dt>
    <dd>${value}</dd>
  </div>`;
}

function liveRun({ progress, stats, ...run }, { health }) {
  return html`<section class="card live" aria-label="Running now">
    <header>
      <h2>Running: ${kindOf(run)}</h2>
      <span>${progress ? progressText(progress) : 'starting'}</span>
      <span class="end muted">
        ${STATS.map((stat) => `${number(stats[stat])} ${stat}`).join(' · ')}
      </span>
      ${temporalLink(health?.temporalUi, 'Temporal', run.workflowId, run.workflowRunId)}
    </header>
    ${progressBar(progress)}
  </section>`;
}

function activityCard(bins, view) {
  const choice = ([range, label]) =>
    html`<button aria-pressed=${range === view.range} @click=${() => view.reload({ range })}>
      ${label}
    </button>`;
  // Each has its own scale, or the unchanged would flatten the other four.
  const panel = (stat) => {
    const peak = Math.max(...bins.map((bin) => bin[stat]));
    return html`<figure aria-label=${capital(stat)}>
      <figcaption class="key ${stat}">${capital(stat)}</figcaption>
      <strong>${number(totalOf(bins, stat))}</strong>
      ${bars(bins, [stat], `${capital(stat)} over time, at most ${number(peak)} in one bar`)}
      <div class="axis"><span>${dateTime(bins[0].start)}</span><span>now</span></div>
    </figure>`;
  };
  return html`<section class="card">
    <header>
      <h2>Activity</h2>
      <div class="end choices" role="group" aria-label="Range">
        ${Object.entries(RANGES).map(choice)}
      </div>
    </header>
    <div class="panels">${STATS.map(panel)}</div>
  </section>`;
}

function savingsCard({ mode, stats, work }) {
  if (mode === 'stream') return nothing;
  const saved = (skipped, done) =>
    html`${number(skipped)}
    ${skipped > 0 ? html`<small>${percent(skipped / (skipped + done))}</small>` : nothing}`;
  const embeds = work.embedded + work.reused > 0;
  const pairs = [
    ['Writes skipped', saved(stats.unchanged, stats.added + stats.modified)],
    ['New version, same content', number(work.touched)],
    ...(embeds ? [['Vectors reused', saved(work.reused, work.embedded)]] : []),
    ['Fetched', number(work.fetched)],
    ['Parsed', number(work.parsed)],
    ...(embeds ? [['Embedded', number(work.embedded)]] : []),
  ];
  return html`<section class="card" aria-label="Work saved by dedup">
    <header>
      <h2>Work saved by dedup</h2>
      <span class="muted">since it was first applied</span>
    </header>
    <dl class="figures">${pairs.map(figure)}</dl>
  </section>`;
}

export function connectorPage({ status, bins, holds, runs, deadLetters, schema }, view) {
  const { connector, source, sink, schedule, desired, conditions } = status;
  const halted = desired !== 'running' && `It is ${desired}. Resume it first.`;
  // A hold has a card of its own, right below.
  const told = conditions.filter(({ code }) => code !== 'HOLD_WAITING');
  return html`
    <div class="title">
      <h1 tabindex="-1">${connector}</h1>
      ${healthBadge(status, view.trusted)}
      <span class="muted"
        >${source} → ${sink} · ${schedule ? scheduleText(schedule) : 'stream'}</span
      >
      <a href="#/connectors/${connector}/search">Search and explain</a>
      <div class="end buttons">${controls(status, view, halted)}</div>
    </div>
    ${told.map((condition) => callout(condition.level, { ...condition, connector }))}
    ${repeat(
      holds,
      ({ id }) => id,
      (hold) => holdCard(hold, view, halted),
    )}
    ${facts(status, view)} ${status.running.map((run) => liveRun(run, view))}
    ${activityCard(bins, view)} ${deadLettersCard(deadLetters, status.deadLetters, view, halted)}
    ${savingsCard(status)} ${runsCard(runs, view)} ${schemaCard(schema, view)}
  `;
}
