# mypy: allow-untyped-defs
"""The search's hot loops. They are all here, since Numba's cache watches only this file.

Values are int16 blocks [cells, lanes], laid out as `evaluator` says. The innermost loops run over
contiguous values and have no branch, so that they compile to vector code. That is why they use `&`
and `|`, add truth values, and cast indices to unsigned types, which skips the test for negatives.
"""

import numpy as np

from tprog.support.compiling import loop

# Codes up to this one are markers, which no relation matches. It is `terms.START_CODE`.
LAST_MARKER = -30000
# How many sums `tally` keeps at once.
TALLY_WIDTH = 8

# The fields of a head's `rule`: whether a key below, equal to and above the query matches; whether
# to look before, at and after the position; and the sign by which a smaller key is better.
RULE_SIZE = 7
BELOW, EQUAL, ABOVE, BEFORE, HERE, AFTER, SIGN = range(RULE_SIZE)

# What `fingerprint` finds a lane to be.
REDUNDANT, PER_SEQUENCE, VARYING = range(3)

kernel = loop()


@kernel
def attend(query, key, value, out, groups, lanes, rule):
    """Copy the value of the best match into `out`, which comes holding the no-match answer.

    Arrays are flat. `groups` has, for each length, its first cell, the length and its sequences.
    """
    below = rule[BELOW] != 0
    equal = rule[EQUAL] != 0
    above = rule[ABOVE] != 0
    sign = np.int16(rule[SIGN])
    is_plain = equal and not below and not above  # Equal keys cannot be ranked.
    for group in range(len(groups)):
        first = groups[group, 0] * lanes
        length = groups[group, 1]
        width = groups[group, 2] * lanes
        best = np.empty(width, np.int16)
        for i in range(length):
            here = first + i * width
            asked = query[here : here + width]
            found = out[here : here + width]
            for w in range(width):
                # Any rank beats the first number; none beats the second, so a marker finds nothing.
                best[w] = 32767 if asked[w] > LAST_MARKER else -32768
            # From the worst place to the best: itself, then ever closer, later before earlier.
            for step in range(2 * length - 1):
                distance = length - (step + 1) // 2
                if step == 0:
                    j = i
                elif step & 1:
                    j = i + distance
                else:
                    j = i - distance
                side = BEFORE if j < i else HERE if j == i else AFTER
                if j < 0 or j >= length or rule[side] == 0:
                    continue
                there = first + j * width
                keys = key[there : there + width]
                values = value[there : there + width]
                # Masks choose here: `x if hit else y` may compile to a branch, ten times slower.
                if is_plain:
                    for w in range(width):
                        hit = (keys[w] == asked[w]) & (keys[w] > LAST_MARKER)
                        found[w] ^= (found[w] ^ values[w]) & np.int16(-np.int16(hit))
                    continue
                for w in range(width):
                    k = keys[w]
                    q = asked[w]
                    rank = np.int16(k * sign)
                    hit = (below & (k < q)) | (equal & (k == q)) | (above & (k > q))
                    hit &= (k > LAST_MARKER) & (rank <= best[w])
                    mask = np.int16(-np.int16(hit))
                    best[w] ^= (best[w] ^ rank) & mask
                    found[w] ^= (found[w] ^ values[w]) & mask


@kernel
def total(query, key, value, out, groups, lanes, rule):
    """Add the values of all matches to `out`. The arguments are those of `attend`."""
    below = rule[BELOW] != 0
    equal = rule[EQUAL] != 0
    above = rule[ABOVE] != 0
    for group in range(len(groups)):
        first = groups[group, 0] * lanes
        length = groups[group, 1]
        width = groups[group, 2] * lanes
        for i in range(length):
            here = first + i * width
            asked = query[here : here + width]
            found = out[here : here + width]
            for j in range(length):
                side = BEFORE if j < i else HERE if j == i else AFTER
                if rule[side] == 0:
                    continue
                there = first + j * width
                keys = key[there : there + width]
                values = value[there : there + width]
                for w in range(width):
                    k = keys[w]
                    q = asked[w]
                    offered = values[w]
                    hit = (below & (k < q)) | (equal & (k == q)) | (above & (k > q))
                    hit &= (k > LAST_MARKER) & (q > LAST_MARKER)
                    found[w] += offered if hit else np.int16(0)


@kernel
def running(value, out, groups, lanes, whole):
    """Add up values to each position, or if `whole` to the end. Arrays are flat."""
    for group in range(len(groups)):
        first = groups[group, 0] * lanes
        length = groups[group, 1]
        width = groups[group, 2] * lanes
        sums = np.zeros(width, np.int16)
        # A second lap adds nothing, and so writes the final sum everywhere.
        for step in range(2 * length if whole else length):
            here = first + step % length * width
            values = value[here : here + width]
            found = out[here : here + width]
            weight = np.int16(1 if step < length else 0)
            for w in range(width):
                sums[w] += values[w] * weight
                found[w] = sums[w]


@kernel
def scan(read, out, groups, lanes, columns, grid, states, forward, inclusive):
    """Run an automaton from row 0 of its `grid`, and write its `states`. Arrays are flat."""
    for group in range(len(groups)):
        first = groups[group, 0] * lanes
        length = groups[group, 1]
        width = groups[group, 2] * lanes
        rows = np.zeros(width, np.uint16)
        for step in range(length):
            here = first + (step if forward else length - 1 - step) * width
            values = read[here : here + width]
            found = out[here : here + width]
            for w in range(width):
                before = rows[w]
                rows[w] = grid[before, columns[np.uint16(values[w])]]
                found[w] = states[rows[w] if inclusive else before]


@kernel
def choose(condition, then, otherwise, out):
    """`np.where` without its branches, which are slow on mixed conditions. Arrays are flat."""
    for n in range(len(out)):
        mask = np.int16(-np.int16(condition[n] != 0))
        out[n] = otherwise[n] ^ ((otherwise[n] ^ then[n]) & mask)


@kernel
def look_up(first, second, places, grid, out):
    """Read a table of two inputs, whose values have the rows and columns that `places` gives."""
    for n in range(len(out)):
        out[n] = grid[places[0, np.uint16(first[n])], places[1, np.uint16(second[n])]]


@kernel
def copy_lanes(source, taken, target, first):
    """target[:, first + k] = source[:, taken[k]]"""
    is_range = True
    for k in range(len(taken)):
        is_range &= taken[k] == taken[0] + k
    for cell in range(len(source)):
        row = source[cell]
        into = target[cell, first:]
        if is_range:
            row = row[taken[0] :]
            for k in range(len(taken)):
                into[k] = row[k]
        else:
            for k in range(len(taken)):
                into[k] = row[np.uint32(taken[k])]


@kernel
def fingerprint(block, first_cells, weights, salt, seen, prints, kinds):
    """Hash each lane's values into `prints`, add them to the set `seen`, and fill in `kinds`.

    A lane is REDUNDANT if it is constant or was seen before, and PER_SEQUENCE if it is constant
    along each sequence. The hash is two dot products with the random `weights` [cells, 2].
    """
    lanes = block.shape[1]
    low = np.zeros(lanes, np.uint32)
    high = np.zeros(lanes, np.uint32)
    # These gather the bits in which a lane ever differs within a sequence, and anywhere.
    along = np.zeros(lanes, np.int16)
    across = np.zeros(lanes, np.int16)
    for cell in range(len(first_cells)):
        row = block[cell]
        sequence_start = block[first_cells[cell]]
        sample_start = block[0]
        low_weight = weights[cell, 0]
        high_weight = weights[cell, 1]
        for k in range(lanes):
            low[k] += np.uint32(np.uint16(row[k])) * low_weight
            high[k] += np.uint32(np.uint16(row[k])) * high_weight
        for k in range(lanes):
            along[k] |= row[k] ^ sequence_start[k]
            across[k] |= row[k] ^ sample_start[k]
    # `seen` is an open-addressed hash set whose size is a power of two; 0 is an empty slot.
    mask = len(seen) - 1
    for k in range(lanes):
        mark = ((np.int64(high[k]) << 31) ^ np.int64(low[k])) + salt
        slot = (mark ^ (mark >> 35)) & mask
        while seen[slot] != 0 and seen[slot] != mark:
            slot = (slot + 1) & mask
        if across[k] == 0 or seen[slot] == mark:
            kinds[k] = REDUNDANT
        else:
            kinds[k] = VARYING if along[k] else PER_SEQUENCE
        prints[k] = mark
        seen[slot] = mark


@kernel
def count_equal_pairs(block, pairs, bounds, counts):
    """counts[n, k] += how many of list n's pairs of cells are equal in lane k.

    List n is pairs[bounds[n]:bounds[n + 1]]. It is read four pairs at a time, so its length is a
    multiple of four.
    """
    for n in range(len(counts)):
        count = counts[n]
        for p in range(bounds[n], bounds[n + 1], 4):
            left0 = block[pairs[p, 0]]
            right0 = block[pairs[p, 1]]
            left1 = block[pairs[p + 1, 0]]
            right1 = block[pairs[p + 1, 1]]
            left2 = block[pairs[p + 2, 0]]
            right2 = block[pairs[p + 2, 1]]
            left3 = block[pairs[p + 3, 0]]
            right3 = block[pairs[p + 3, 1]]
            for k in range(len(count)):
                two = np.int16(left0[k] == right0[k]) + np.int16(left1[k] == right1[k])
                count[k] += two + np.int16(left2[k] == right2[k]) + np.int16(left3[k] == right3[k])


@kernel
def count_matches(block, cells, wanted, counts):
    """counts[k] += at how many of the cells lane k holds the wanted value."""
    for n in range(len(cells)):
        row = block[cells[n]]
        value = wanted[n]
        for k in range(len(counts)):
            counts[k] += np.int16(row[k] == value)


@kernel
def rate_tables(codes, level_counts, rows, context, classes, logs, errors, lengths):
    """Rate, for each variable, a table from its value and the context to the class.

    `codes` is [variables, cells]; `context` and `classes` go with `rows`, the cells to use.
    `errors` gets the table's errors, and `lengths` the prequential code length of the classes: the
    bits that a predictor needs which counts as it goes. They follow from the final counts, as
    `logs` holds the running sums of the logarithms of its denominator and numerator, by count.
    A variable with too many keys is skipped.
    """
    contexts = 1
    labels = 1
    for n in range(len(rows)):
        contexts = max(contexts, context[n] + 1)
        labels = max(labels, classes[n] + 1)
    # Room for every key, unless that takes over 8 MB or there are far more keys than rows.
    room = min(contexts * 256, (1 << 21) // labels, 16 * len(rows) + 256)
    counts = np.zeros(room * labels, np.int32)  # by value, context and class
    seen = np.zeros(room, np.int32)  # by key: its rows
    most = np.zeros(room, np.int32)  # by key: the count of its commonest class
    stride = np.uint32(contexts * labels)
    offsets = np.empty(len(rows), np.uint32)
    for n in range(len(rows)):
        offsets[n] = context[n] * labels + classes[n]
    for variable in range(len(codes)):
        code = codes[variable]
        keys = level_counts[variable] * contexts
        if keys > room:
            continue
        for n in range(len(rows)):
            counts[np.uint32(code[np.uint64(rows[n])] * stride + offsets[n])] += 1
        right = 0
        bits = 0.0
        # Read and clear the counts in one sweep or row by row, whichever is less work.
        if keys * labels < 3 * len(rows):
            for key in range(keys):
                in_key = 0
                commonest = 0
                for label in range(labels):
                    slot = np.uint32(key * labels + label)
                    alike = counts[slot]
                    counts[slot] = 0
                    bits -= logs[1, np.uint32(alike)]
                    in_key += alike
                    commonest = max(commonest, alike)
                bits += logs[0, np.uint32(in_key)]
                right += commonest
        else:
            for n in range(len(rows)):
                value = code[np.uint64(rows[n])]
                slot = np.uint32(value * stride + offsets[n])
                at = np.uint32(value * contexts + context[n])
                count = counts[slot]
                counts[slot] = 0
                bits -= logs[1, np.uint32(count)]
                seen[at] += count
                most[at] = max(most[at], count)
            for key in range(keys):
                bits += logs[0, np.uint32(seen[key])]
                right += most[key]
                seen[key] = 0
                most[key] = 0
        errors[variable] = len(rows) - right
        lengths[variable] = bits


@kernel
def tally(codes, firsts, rows, gains, sums):
    """sums[firsts[variable] + code] += gains[n], for each variable's code at each of `rows`.

    `gains` and `sums` have `TALLY_WIDTH` columns. Two are added at once, as the halves of a word.
    """
    words = np.uint64(TALLY_WIDTH // 2)
    packed = np.empty(len(rows) * TALLY_WIDTH // 2, np.int64)
    for n in range(len(rows)):
        for k in range(TALLY_WIDTH // 2):
            packed[n * TALLY_WIDTH // 2 + k] = gains[n, 2 * k] + (gains[n, 2 * k + 1] << 32)
    totals = np.zeros(len(sums) * TALLY_WIDTH // 2, np.int64)
    for variable in range(len(codes)):
        code = codes[variable]
        first = firsts[variable]
        for n in range(len(rows)):
            into = np.uint64(first + code[np.uint64(rows[n])]) * words
            for word in range(words):
                totals[into + word] += packed[np.uint64(n) * words + word]
    for level in range(len(sums)):
        for k in range(TALLY_WIDTH // 2):
            both = totals[level * TALLY_WIDTH // 2 + k]
            low = np.int32(both)
            sums[level, 2 * k] += low
            sums[level, 2 * k + 1] += (both - low) >> 32


@kernel
def encode(values, places, codes, levels):
    """List the distinct values in `levels`, ascending, and give each value its index as a code.

    Returns their number, or 0 if they do not fit. `places` is 65,536 zeros, and is left so.
    """
    found = 0
    for value in values:
        if places[np.uint16(value)] == 0 and found < len(levels):
            places[np.uint16(value)] = 1
            at = found
            while at and levels[at - 1] > value:  # insertion sort
                levels[at] = levels[at - 1]
                at -= 1
            levels[at] = value
            found += 1
    for at in range(found):
        places[np.uint16(levels[at])] = at
    for n in range(len(values)):
        codes[n] = places[np.uint16(values[n])]
    for at in range(found):
        places[np.uint16(levels[at])] = 0
    return found if found < len(levels) else 0
