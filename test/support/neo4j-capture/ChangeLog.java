// The stand-in's log of changes. It lives in memory, and a transaction listener feeds it.
package keelsync;

import java.time.*;
import java.util.*;
import java.util.stream.Stream;
import org.neo4j.graphdb.*;
import org.neo4j.graphdb.event.*;
import org.neo4j.kernel.api.exceptions.Status;

final class ChangeLog extends TransactionEventListenerAdapter<List<Map<String, Object>>> {
  static final class Refusal extends RuntimeException implements Status.HasStatus {
    private final Status status;

    Refusal(Status status) {
      super(status.code().description());
      this.status = status;
    }

    @Override
    public Status status() {
      return status;
    }
  }

  /** Each transaction's changes. */
  private final List<List<Procedures.Change>> transactions = new ArrayList<>();
  /** Ids are random, so that no client can order them. Each maps to the number of transactions up to it. */
  private final Map<String, Integer> places = new HashMap<>();
  /** The events of the transactions that have begun to commit and are not in the log yet. */
  private final Set<List<Map<String, Object>>> committing =
      Collections.newSetFromMap(new IdentityHashMap<>());

  private volatile String mode = "OFF";
  private String earliest;
  private String current;

  private String newId() {
    var id = UUID.randomUUID().toString();
    places.put(id, transactions.size());
    return id;
  }

  /** Turning it off voids every id for good. */
  synchronized void setMode(String next) {
    if (mode.equals("OFF")) {
      transactions.clear();
      places.clear();
      earliest = current = newId();
    }
    mode = next;
  }

  synchronized void prune() {
    earliest = current;
  }

  synchronized String id(boolean first) {
    if (mode.equals("OFF")) throw new Refusal(Status.ChangeDataCapture.Disabled);
    return first ? earliest : current;
  }

  /** As the manual words it, an id leaves out the whole transaction that it points to. */
  synchronized Stream<Procedures.Change> behind(String id) {
    int oldest = places.get(id(true));
    var place = places.get(id.isEmpty() ? current : id);
    if (place == null) throw new Refusal(Status.ChangeDataCapture.InvalidIdentifier);
    if (place < oldest) throw new Refusal(Status.ChangeDataCapture.ScanFailure);
    return List.copyOf(transactions.subList(place, transactions.size())).stream().flatMap(List::stream);
  }

  synchronized void publishCommitting() {
    List.copyOf(committing).forEach(this::publish);
  }

  private synchronized void publish(List<Map<String, Object>> events) {
    if (!committing.remove(events)) return;
    var changes = new ArrayList<Procedures.Change>();
    transactions.add(changes);
    Map<String, Object> metadata = Map.of("captureMode", mode, "txCommitTime", ZonedDateTime.now(ZoneOffset.UTC));
    // The real transaction ids have gaps too.
    long txId = 2L * transactions.size();
    for (var event : events) changes.add(new Procedures.Change(newId(), txId, changes.size(), metadata, event));
    current = newId();
  }

  @Override
  public List<Map<String, Object>> beforeCommit(TransactionData data, Transaction tx, GraphDatabaseService db) {
    if (mode.equals("OFF")) return null;
    var events = Events.of(data, mode.equals("FULL"));
    synchronized (this) {
      committing.add(events);
    }
    return events;
  }

  @Override
  public void afterCommit(TransactionData data, List<Map<String, Object>> events, GraphDatabaseService db) {
    publish(events);
  }

  @Override
  public synchronized void afterRollback(TransactionData data, List<Map<String, Object>> events, GraphDatabaseService db) {
    committing.remove(events);
  }
}
