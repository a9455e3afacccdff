import { borrow, createConnections } from '../../src/connections';

function driver() {
  const opened: { closes: number }[] = [];
  const open = () => {
    const value = { closes: 0 };
    opened.push(value);
    return { value, close: async () => void value.closes++ };
  };
  return { opened, open };
}

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

test('equal settings share one client, and other credentials get their own', async () => {
  const { opened, open } = driver();
  const connections = createConnections();
  const first = connections.borrow(['db', 'ann'], open);
  await first.release();
  expect(connections.borrow(['db', 'ann'], open).value).toBe(first.value);
  expect(connections.borrow(['db', 'bob'], open).value).not.toBe(first.value);
  await connections.close();
  expect(opened).toEqual([{ closes: 1 }, { closes: 1 }]);
});

test('a client closes once it has been idle, and never under a borrower', async () => {
  const { opened, open } = driver();
  const connections = createConnections(1000);
  const [one, other] = [connections.borrow(['db'], open), connections.borrow(['db'], open)];
  await one.release();
  await one.release();
  await jest.advanceTimersByTimeAsync(5000);
  await other.release();
  await jest.advanceTimersByTimeAsync(999);
  expect(opened).toEqual([{ closes: 0 }]);
  await jest.advanceTimersByTimeAsync(1);
  expect(opened).toEqual([{ closes: 1 }]);
  expect(connections.borrow(['db'], open).value).toEqual({ closes: 0 });
});

test('a spoiled client is not lent again, and closes behind its last borrower', async () => {
  const { opened, open } = driver();
  const connections = createConnections();
  const [one, other] = [connections.borrow(['db'], open), connections.borrow(['db'], open)];
  one.spoil();
  await one.release();
  connections.borrow(['db'], open);
  expect(opened).toEqual([{ closes: 0 }, { closes: 0 }]);
  await other.release();
  expect(opened).toEqual([{ closes: 1 }, { closes: 0 }]);
});

test('outside a worker a client closes as it is given back', async () => {
  const { opened, open } = driver();
  await borrow({}, ['db'], open).release();
  expect(opened).toEqual([{ closes: 1 }]);
});
