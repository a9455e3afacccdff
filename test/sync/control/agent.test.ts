import fc from 'fast-check';
import { mayWrite, transition, type Command, type Intent } from '../../../src/model/lifecycle';
import { nextStep } from '../../../src/sync/control/agent';

/** The agent may finish a step, or give up, between any two commands. */
type Event = Command | { name: 'agentStep' | 'agentGivesUp' };

const events = fc.array(
  fc.constantFrom<Event>(
    ...(
      [
        'pause',
        'resume',
        'drain',
        'rebootstrap',
        'approve',
        'reject',
        'retryErrors',
        'agentStep',
        'agentGivesUp',
      ] as const
    ).map((name) => ({ name }) as Event),
    { name: 'rebootstrap', target: 't' },
  ),
  { maxLength: 25 },
);
const options = { seed: 5, numRuns: 2000 };
const stepOf = (intent: Intent) => nextStep({ ...intent, mode: 'stream' } as any);

function* play(events: Event[], shared: boolean) {
  let intent: Intent = { desired: 'running', drainPending: false, stalled: false, retire: null };
  for (const event of events) {
    let refused = false;
    if (event.name === 'agentStep') {
      if (stepOf(intent) === 'drain') intent = { ...intent, drainPending: false };
    } else if (event.name === 'agentGivesUp') {
      if (mayWrite(intent)) intent = { ...intent, stalled: true };
    } else {
      const next = transition(intent, event as Command, { shared });
      refused = 'refusal' in next;
      if ('intent' in next) intent = next.intent;
    }
    yield { event, intent, refused };
  }
}

test('a drain is carried out before anything is written again, whatever is asked meanwhile', () => {
  fc.assert(
    fc.property(events, (events) => {
      let owed = false;
      for (const { event, intent } of play(events, false)) {
        if (event.name === 'drain' || (event.name === 'rebootstrap' && !event.target)) owed = true;
        if (event.name === 'agentStep') owed = false;
        expect(stepOf(intent) === 'drain').toBe(owed);
        if (owed) expect(mayWrite(intent)).toBe(false);
      }
    }),
    options,
  );
});

test('after a pause or a drain, only resume or rebootstrap lets it write again', () => {
  fc.assert(
    fc.property(events, (events) => {
      let halted = false;
      for (const { event, intent } of play(events, false)) {
        if (event.name === 'pause' || event.name === 'drain') halted = true;
        if (event.name === 'resume' || (event.name === 'rebootstrap' && !event.target))
          halted = false;
        expect(intent.desired === 'running').toBe(!halted);
        if (halted) expect(stepOf(intent)).not.toBe('stream');
      }
    }),
    options,
  );
});

test('from any state, resume and one step of the agent lead back to streaming', () => {
  fc.assert(
    fc.property(events, fc.boolean(), (events, shared) => {
      const steps = [...play([...events, { name: 'resume' }, { name: 'agentStep' }], shared)];
      expect(stepOf(steps.at(-1)!.intent)).toBe('stream');
    }),
    options,
  );
});

test('no signal ever makes a shared keyspace drop its cursor', () => {
  fc.assert(
    fc.property(events, (events) => {
      for (const { event, intent, refused } of play(events, true)) {
        if (event.name === 'drain' || event.name === 'rebootstrap') expect(refused).toBe(true);
        expect(stepOf(intent)).not.toBe('drain');
      }
    }),
    options,
  );
});

test('once it is being removed, nothing brings it back', () => {
  fc.assert(
    fc.property(events, events, (before, after) => {
      const steps = [...play([...before, { name: 'remove', purge: false }, ...after], false)];
      for (const { intent } of steps.slice(before.length)) expect(stepOf(intent)).toBe('retire');
    }),
    options,
  );
});
