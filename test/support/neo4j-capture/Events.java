// Turns a transaction into change events, in the form that Neo4j's manual of change data capture gives.
package keelsync;

import java.util.*;
import org.neo4j.graphdb.*;
import org.neo4j.graphdb.event.*;

final class Events {
  /** What a transaction did to one node or relationship. A null value is a property that is not set. */
  private static final class Delta {
    String operation = "u";
    final Map<String, Object> oldValues = new HashMap<>();
    final Set<String> addedLabels = new TreeSet<>();
    final Set<String> removedLabels = new TreeSet<>();
  }

  private final Map<Entity, Delta> deltas = new LinkedHashMap<>();
  private final boolean full;

  /** It reads the transaction, and so must run before the commit. */
  static List<Map<String, Object>> of(TransactionData data, boolean full) {
    var events = new Events(data, full);
    var list = new ArrayList<>(events.deltas.keySet().stream().map(events::eventOf).toList());
    // The manual promises no order within a transaction.
    Collections.reverse(list);
    return list;
  }

  private Events(TransactionData data, boolean full) {
    this.full = full;
    data.createdNodes().forEach(node -> deltaOf(node).operation = "c");
    data.createdRelationships().forEach(link -> deltaOf(link).operation = "c");
    data.deletedRelationships().forEach(link -> deltaOf(link).operation = "d");
    data.deletedNodes().forEach(node -> deltaOf(node).operation = "d");
    data.assignedLabels().forEach(it -> deltaOf(it.node()).addedLabels.add(it.label().name()));
    data.removedLabels().forEach(it -> deltaOf(it.node()).removedLabels.add(it.label().name()));
    data.assignedNodeProperties().forEach(this::note);
    data.removedNodeProperties().forEach(this::note);
    data.assignedRelationshipProperties().forEach(this::note);
    data.removedRelationshipProperties().forEach(this::note);
  }

  private Delta deltaOf(Entity entity) {
    return deltas.computeIfAbsent(entity, ignored -> new Delta());
  }

  private void note(PropertyEntry<? extends Entity> entry) {
    deltaOf(entry.entity()).oldValues.put(entry.key(), entry.previouslyCommittedValue());
  }

  private Set<String> labelsOf(Node node, boolean before) {
    var delta = deltas.getOrDefault(node, new Delta());
    var labels = new TreeSet<String>();
    if (!delta.operation.equals("d")) node.getLabels().forEach(label -> labels.add(label.name()));
    if (before && !delta.operation.equals("c")) {
      labels.removeAll(delta.addedLabels);
      labels.addAll(delta.removedLabels);
    }
    return labels;
  }

  private Map<String, Object> stateOf(Entity entity, Delta delta, boolean before) {
    if (delta.operation.equals(before ? "c" : "d")) return null;
    boolean whole = full || !delta.operation.equals("u");
    var properties = new HashMap<String, Object>();
    if (!delta.operation.equals("d")) properties.putAll(entity.getAllProperties());
    if (before) properties.putAll(delta.oldValues);
    if (!whole) properties.keySet().retainAll(delta.oldValues.keySet());
    properties.values().removeIf(Objects::isNull);
    if (!(entity instanceof Node node)) return Map.of("properties", properties);
    var labels = whole ? labelsOf(node, before) : before ? delta.removedLabels : delta.addedLabels;
    return Map.of("properties", properties, "labels", List.copyOf(labels));
  }

  /** Community has no key constraints, so `keys` is always empty. */
  private Map<String, Object> describe(Node node) {
    var labels = List.copyOf(labelsOf(node, true));
    return Map.of("elementId", node.getElementId(), "labels", labels, "keys", Map.of());
  }

  private Map<String, Object> eventOf(Entity entity) {
    var delta = deltas.get(entity);
    var state = new HashMap<String, Object>();
    state.put("before", stateOf(entity, delta, true));
    state.put("after", stateOf(entity, delta, false));
    var event = new HashMap<String, Object>(Map.of("operation", delta.operation, "state", state));
    if (entity instanceof Relationship link) {
      event.putAll(Map.of("eventType", "r", "elementId", link.getElementId(), "keys", List.of()));
      event.put("type", link.getType().name());
      event.put("start", describe(link.getStartNode()));
      event.put("end", describe(link.getEndNode()));
    } else {
      event.put("eventType", "n");
      event.putAll(describe((Node) entity));
    }
    return event;
  }
}
