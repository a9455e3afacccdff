// Stands in for the procedures of change data capture, which Neo4j Community lacks. Those under
// standIn let a test do what an administrator or the passing of time would.
package keelsync;

import java.util.*;
import java.util.concurrent.*;
import java.util.stream.Stream;
import org.neo4j.dbms.api.DatabaseManagementService;
import org.neo4j.kernel.internal.GraphDatabaseAPI;
import org.neo4j.lock.*;
import org.neo4j.procedure.*;
import org.neo4j.storageengine.api.TransactionIdStore;

public class Procedures {
  public record Id(String id) {}

  public record Change(String id, long txId, long seq, Map<String, Object> metadata, Map<String, Object> event) {}

  private static final ChangeLog LOG = new ChangeLog();
  /** The lock of `holdBack` belongs to the thread that took it. */
  private static final ExecutorService HOLDER = Executors.newSingleThreadExecutor(Thread.ofPlatform().daemon().factory());
  private static boolean listening;
  private static volatile Lock held;

  @Context public GraphDatabaseAPI database;

  private <T> T part(Class<T> type) {
    return database.getDependencyResolver().resolveDependency(type);
  }

  @Procedure(name = "db.cdc.earliest", mode = Mode.READ)
  public Stream<Id> earliest() {
    return Stream.of(new Id(LOG.id(true)));
  }

  @Procedure(name = "db.cdc.current", mode = Mode.READ)
  public Stream<Id> current() {
    return Stream.of(new Id(LOG.id(false)));
  }

  @Procedure(name = "db.cdc.query", mode = Mode.READ)
  public Stream<Change> query(
      @Name(value = "from", defaultValue = "") String from,
      @Name(value = "selectors", defaultValue = "[]") List<Map<String, Object>> selectors) {
    if (!selectors.isEmpty()) throw new UnsupportedOperationException("The stand-in has no selectors.");
    return LOG.behind(from);
  }

  @Procedure(name = "standIn.setMode", mode = Mode.READ)
  public void setMode(@Name("mode") String mode) {
    if (!listening) part(DatabaseManagementService.class).registerTransactionEventListener(database.databaseName(), LOG);
    listening = true;
    LOG.setMode(mode);
  }

  @Procedure(name = "standIn.prune", mode = Mode.READ)
  public void prune() {
    LOG.prune();
  }

  /**
   * The next transaction on the node is committed to Neo4j's own log, and its changes are published.
   * It then waits for a lock of the storage engine, unseen by any read, until `release`.
   */
  @Procedure(name = "standIn.holdBack", mode = Mode.READ)
  public void holdBack(@Name("node") long node) throws Exception {
    var locks = part(LockService.class);
    var ids = part(TransactionIdStore.class);
    long last = ids.getLastCommittedTransactionId();
    held = HOLDER.submit(() -> locks.acquireNodeLock(node, LockType.EXCLUSIVE)).get();
    HOLDER.submit(() -> {
      while (held != null && ids.getLastCommittedTransactionId() == last) Thread.sleep(5);
      LOG.publishCommitting();
      return null;
    });
  }

  @Procedure(name = "standIn.release", mode = Mode.READ)
  public void release() throws Exception {
    var lock = held;
    held = null;
    if (lock != null) HOLDER.submit(lock::release).get();
  }
}
