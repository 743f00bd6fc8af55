"""Learning programs by discrete search. The entry point is `learn.learn`.

It makes a large vocabulary small (`reduction`), calls `search.learn`, and lets the programs found
take tokens that they never saw (`opening`).

The search looks for the term (`terms`) of minimum description length (`scoring`): the bits to state
it plus the bits to correct its errors. It is bottom-up enumeration with observational equivalence,
guided by counterexamples, in rounds. `rounds.SearchState.run_round` is one round:

1. Sample (`sampling`). Draw a small probe and a larger fitting sample from the training data, both
   rich in counterexamples to the best answer so far.
2. Enumerate (`enumeration`). Apply the productions of the `grammar`, which are `primitives` and
   named `macros`, to the `leaves` and to each other, cheapest first. The `evaluator` computes
   hundreds at once on the probe, and a term that equals an earlier one there is dropped.
3. Screen (`screening`). Keep the few terms that say most about the labels, or about the errors.
   They become the `features`, along with some that `mining` reads off the data by counting.
4. Propose (`proposers`). Join features into whole answers, such as tables and decision lists. Each
   is scored on all the data. Subgoals, easier goals hidden in the labels, get the same treatment.
5. Prune (`pruning`). Change the best answers one step at a time while that saves bits.

The next round makes what helped cheap to build on (`guidance`), which reaches programs too deep to
enumerate. Every few rounds restart from the bare leaves. Other proposers work straight
from the data (`direct`). Each round or attempt of those is a job (`steps`) within a fixed `space`,
and `schedule` runs several at once. Work is counted, not timed (`budget`), so one seed gives one
program. When `stopping` says so, `polishing` and `restating` make the answer plain, `lowering`
turns it into a program and `candidates` adds some smaller ones. `lifting` lets a search start from
programs.

Every threshold and switch is a field of `config.SearchConfig`, in a group named for its stage.
Three kinds of number stand elsewhere: the bits that a term's parts cost are `config.BITS`, each
production's cost is beside it in `grammar` or `leaves`, and the price of a step in counted work is
beside its `budget.charge`.
"""
