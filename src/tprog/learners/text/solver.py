"""Dual coordinate ascent for a multi-class linear SVM with a squared hinge.

Every wrong label must trail the right one by the example's margin. A weight moves in proportion
to the `variance` of its feature's prior, and only if it is `free`, so one loop serves for
weighting features, for pruning them and for freezing them.
"""

import numpy as np

from tprog.support.compiling import loop

# An example that leads by this many margins sits out the next few sweeps.
_CLEAR = 1.25
_SWEEPS_OUT = 3
# A visit takes on only so many new wrong labels, the highest, which keeps the weights sparse.
_NEW_RIVALS = 3
# The score of a label that is already dealt with.
_OUT = np.float32(-1e30)


@loop(fastmath=True)
def sweep(
    order: np.ndarray,
    starts: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    targets: np.ndarray,
    head_start: np.ndarray,
    margins: np.ndarray,
    softness: np.ndarray,
    variance: np.ndarray,
    free: np.ndarray,
    weights: np.ndarray,
    duals: np.ndarray,
    resting: np.ndarray,
    slots: np.ndarray,
    slot_freedom: np.ndarray,
    vectors: np.ndarray,
    projection: np.ndarray,
) -> float:
    """Visit the examples in `order`, updating in place; return the gain in the dual objective.

    `starts`, `features` and `values` are a CSR matrix of examples by features. `free` and
    `weights` are (features, labels), and `duals` is (examples, labels): what each example adds
    to each label's weights. An example also has the dense features `vectors[slots[example]]`,
    whose weights are `projection` (slots, labels, dimensions). `head_start` is empty, or holds
    (examples, labels) scores to which the features' votes are added.
    """
    labels = weights.shape[1]
    scores = np.empty(labels, np.float32)
    # The labels whose weights this example moves: the right one, and then its rivals.
    moved = np.empty(labels, np.int64)
    leads = np.empty(labels, np.float32)
    stiffness = np.empty(labels, np.float32)
    change = np.empty(labels, np.float32)
    gain = 0.0
    for i in order:
        if resting[i] > 0:
            resting[i] -= 1
            continue
        # Unsigned indices need no test for counting from the end.
        first = np.uint64(starts[i])
        last = np.uint64(starts[i + 1])
        for k in range(labels):
            scores[k] = head_start[i, k] if len(head_start) else 0
        for j in range(first, last):
            feature = np.uint32(features[j])
            value = values[j]
            for k in range(labels):
                scores[k] += value * weights[feature, k]
        for slot in range(slots.shape[1]):
            row = slots[i, slot]
            for k in range(labels):
                total = np.float32(0)
                for d in range(vectors.shape[1]):
                    total += vectors[row, d] * projection[slot, k, d]
                scores[k] += total

        right = targets[i]
        own = scores[right]
        scores[right] = _OUT
        if duals[i, right] == 0 and own - scores.max() >= _CLEAR * margins[i]:
            resting[i] = _SWEEPS_OUT
            continue
        moved[0] = right
        count = 1
        if duals[i, right] != 0:
            for k in range(labels):
                if duals[i, k] < 0:
                    moved[count] = k
                    leads[count] = own - scores[k]
                    scores[k] = _OUT
                    count += 1
        for _ in range(_NEW_RIVALS):
            rival = scores.argmax()
            if own - scores[rival] >= margins[i]:
                break
            moved[count] = rival
            leads[count] = own - scores[rival]
            scores[rival] = _OUT
            count += 1
        if count == 1:
            continue

        dense = np.float32(0)
        for slot in range(slots.shape[1]):
            row = slots[i, slot]
            for d in range(vectors.shape[1]):
                dense += slot_freedom[slot] * vectors[row, d] * vectors[row, d]
        # `free` is multiplied in, since a branch on it cannot be predicted.
        for m in range(count):
            total = dense
            label = np.uint64(moved[m])
            for j in range(first, last):
                feature = np.uint32(features[j])
                freedom = variance[feature] * np.float32(free[feature, label])
                total += values[j] * values[j] * freedom
            stiffness[m] = total
            change[m] = 0

        for _ in range(2):
            for m in range(1, count):
                k = moved[m]
                lead = leads[m] + change[0] * stiffness[0] - change[m] * stiffness[m]
                slope = margins[i] - lead + softness[i] * duals[i, k]
                curvature = stiffness[0] + stiffness[m] + softness[i]
                step = max(duals[i, k], slope / curvature)
                gain += step * (slope - 0.5 * step * curvature)
                duals[i, k] -= step
                change[m] -= step
                change[0] += step
        pull = np.float32(0)
        for m in range(1, count):
            pull -= duals[i, moved[m]]
        duals[i, right] = pull

        for m in range(count):
            if change[m] == 0:
                continue
            k = moved[m]
            for j in range(first, last):
                feature = np.uint32(features[j])
                move = values[j] * change[m] * variance[feature]
                weights[feature, k] += move * np.float32(free[feature, k])
            for slot in range(slots.shape[1]):
                row = slots[i, slot]
                amount = slot_freedom[slot] * change[m]
                for d in range(vectors.shape[1]):
                    projection[slot, k, d] += amount * vectors[row, d]
    return gain
