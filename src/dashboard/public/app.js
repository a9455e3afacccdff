import { get, post } from './api.js';
import { loadConnector } from './connector.js';
import { frame } from './frame.js';
import { render } from './html.js';
import { loadOverview } from './overview.js';

const POLL_MS = 2000;
const HIDDEN_POLL_MS = 30_000;
const MESSAGE_MS = 6000;

const state = {
  health: null,
  /** Why the page cannot vouch for what it shows. */
  problem: null,
  range: '24h',
  busy: false,
  /** The server's clock less the browser's. */
  skewMs: 0,
};
let latestRound = 0;
let timer;

function title({ problem, connector, data }) {
  const unwell = !connector && data?.filter(({ health }) => health !== 'ok').length;
  const mark = problem ? '(!) ' : unwell ? `(${unwell}) ` : '';
  return `${mark}${connector ? `${connector} · ` : ''}Keelsync`;
}

function set(change) {
  Object.assign(state, change);
  const now = Date.now() + state.skewMs;
  const view = { ...state, now, trusted: !state.problem, set, reload, act };
  render(frame(view), document.getElementById('app'));
  document.title = title(state);
  const dialog = document.querySelector('dialog');
  if (state.asking && !dialog.open) dialog.showModal();
  if (!state.asking && dialog.open) dialog.close();
}

/** Only the latest round is shown, so a slow answer never overwrites a newer one. */
async function reload(change = {}) {
  const round = ++latestRound;
  clearTimeout(timer);
  set(change);
  const [health, data] = await Promise.allSettled([
    get('health'),
    state.connector ? loadConnector(state) : loadOverview(),
  ]);
  if (round !== latestRound) return;
  timer = setTimeout(reload, document.hidden ? HIDDEN_POLL_MS : POLL_MS);

  // Before the first apply there is no outage, only nothing to show.
  const outage = health.value?.stateStore === 'empty' ? null : health.value?.problem;
  if (data.value) Object.assign(state, { data: data.value, readAt: Date.now() });
  if (data.reason?.code === 'UNKNOWN_CONNECTOR') state.data = null;
  set({
    health: health.value ?? null,
    problem: health.reason ?? outage ?? data.reason ?? null,
    staleSince: data.value ? null : state.readAt,
    skewMs: health.value ? Date.parse(health.value.now) - Date.now() : state.skewMs,
  });
}

/** The hold is named, so one that opened while the question was on screen is not settled unseen. */
async function act({ connector, name, hold, done }) {
  set({ busy: true, asking: null, message: null });
  const message = await post(`connectors/${connector}/${name}`, { hold: hold?.id }).then(
    () => ({ tone: 'neutral', message: done }),
    (problem) => ({ ...problem, tone: 'failing' }),
  );
  // A refusal stays until it is dismissed.
  if (!message.code)
    setTimeout(() => state.message === message && set({ message: null }), MESSAGE_MS);
  await reload({ message });
  set({ busy: false });
}

function navigate() {
  const [, connector = null, searching] =
    /^#\/connectors\/([a-z0-9][a-z0-9_-]*)(\/search)?$/.exec(location.hash) ?? [];
  return reload({
    connector,
    searching,
    search: null,
    access: null,
    explain: null,
    data: null,
    filter: '',
    cursors: { runs: [], deadLetters: [] },
    asking: null,
    message: null,
  });
}

addEventListener('hashchange', async () => {
  await navigate();
  document.querySelector('h1')?.focus();
});
document.addEventListener('visibilitychange', () => document.hidden || reload());
navigate();
