import { confirmation } from './actions.js';
import { connectorPage } from './connector.js';
import { counted } from './format.js';
import { html, nothing } from './html.js';
import { overview } from './overview.js';
import { callout } from './parts.js';
import { searchPage } from './search.js';

function outageTitle({ code }) {
  if (code.startsWith('STATE_')) return 'The state store is unavailable';
  if (code.startsWith('TEMPORAL_')) return 'Temporal is unavailable';
  if (code === 'DASHBOARD_UNREACHABLE') return 'The dashboard is unavailable';
  return code === 'UNKNOWN_CONNECTOR' ? 'No such connector' : 'Something is wrong';
}

function services(health) {
  if (!health) return nothing;
  const { stateStore, temporal, workers } = health;
  const light = (name, state) =>
    html`<li class="light ${{ up: 'ok', down: 'failing' }[state] ?? 'neutral'}">
      ${name}${state === 'up' ? '' : ` ${state}`}
    </li>`;
  return html`<ul class="lights" aria-label="Services">
    ${light('State store', stateStore)} ${light('Temporal', temporal)}
    ${
      workers === null
        ? nothing
        : html`<li class="light ${workers > 0 ? 'ok' : 'failing'}">
            ${counted(workers, 'worker')}
          </li>`
    }
  </ul>`;
}

function content(view) {
  const { data, problem, connector, staleSince } = view;
  if (!data) return problem ? nothing : html`<p class="blank">Loading…</p>`;
  const time = staleSince && new Date(staleSince).toLocaleTimeString();
  return html`
    ${time ? html`<p class="muted">What follows was last read at ${time}.</p>` : nothing}
    <div class="content ${time ? 'stale' : ''}">
      ${connector ? (view.searching ? searchPage : connectorPage)(data, view) : overview(data, view)}
    </div>
  `;
}

function toast({ message, set }) {
  if (!message) return nothing;
  return html`${callout(message.tone, message)}
    <button aria-label="Dismiss" @click=${() => set({ message: null })}>×</button>`;
}

export function frame(view) {
  const { health, problem, connector } = view;
  const link = health?.temporalUi && `${health.temporalUi}/workflows`;
  return html`
    <header class="top">
      <nav aria-label="Breadcrumb">
        <a class="brand" href="#/"><img src="icon.svg" alt="" />Keelsync</a>
        ${connector ? html`<span class="muted">/</span><a href="#/">All connectors</a>` : nothing}
      </nav>
      ${services(health)}
      ${link ? html`<a href=${link} target="_blank" rel="noreferrer">Temporal UI ↗</a>` : nothing}
      <a href="api/v1/openapi.json">API</a>
    </header>
    <main>
      <div role="alert">
        ${problem ? callout('failing', problem, outageTitle(problem)) : nothing}
      </div>
      ${content(view)}
    </main>
    <div class="toast" role="status">${toast(view)}</div>
    ${confirmation(view)}
  `;
}
