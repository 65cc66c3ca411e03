/* Channels and scheduling. This part is the same in every model.
 *
 * A link joins a channel's writer to one reader, and counts the values that are unread. A node
 * posts what it wants to do, and `init` lets the next node that can move do so. No node can
 * prevent another's move, so one fair order meets every deadlock; `spin -DANY_ORDER` tries all.
 */
mtype = { READY, SEND, HAND_OVER, RECV, ENDED, FAILED, RUNNING, FINISHED, STUCK };

hidden byte writer_of[LINKS + 1], reader_of[LINKS + 1];
hidden int depth_of[LINKS + 1];
hidden int first_of[LINKS + 1];  /* the first link of its channel, by which a writer names it */
hidden byte is_awaited[NODES + 1], to_visit[NODES + 2];

COUNT unread[LINKS + 1];
bool fed[LINKS + 1];             /* the writer sends in every pass of its `loop` */
bool ignored[LINKS + 1];         /* the reader is in a `loop` that never reads it */
mtype doing[NODES + 1] = READY;  /* by process number */
LINK using[NODES + 1];
byte turn;                       /* the process that may move; `init` is 0 */

inline post(action, link) {
    d_step { doing[_pid] = action; using[_pid] = link; turn = 0 };
    end: turn == _pid  /* whether this wait is a deadlock is for `init` to say */
}
inline send(link) { post(SEND, link) }
inline recv(link) { post(RECV, link) }
inline give_way() { post(READY, 0) }
inline finish() { post(ENDED, 0) }
/* A failed index or divisor check is an error of another kind, so waiting for it is no deadlock. */
inline require(condition) { if :: condition -> skip :: else -> post(FAILED, 0) fi }

inline connect(link, first, writer, reader, depth) {
    d_step {
        first_of[link] = first; writer_of[link] = writer; reader_of[link] = reader;
        depth_of[link] = depth
    }
}

#define IS_SENDING(n) (doing[n] == SEND || doing[n] == HAND_OVER)
#define IS_SENT_ON(l, n) (l < LINKS && first_of[l] == using[n])
#define IS_FULL(l) (unread[l] > 0 && unread[l] >= depth_of[l])
#define WRITER_WAITS(l) (IS_SENDING(writer_of[l]) && IS_SENT_ON(l, writer_of[l]) && IS_FULL(l))
#define READER_WAITS(l) (doing[reader_of[l]] == RECV && using[reader_of[l]] == l \
                         && unread[l] == 0 && doing[writer_of[l]] != ENDED)

/* Gives a value to each reader of the channel that node `n` sends on. */
inline deliver(n) {
    at = using[n];
    do :: IS_SENT_ON(at, n) -> unread[at]++; at++ :: else -> break od
}

inline visit(n) {
    if
    :: n == latest -> verdict = STUCK
    :: n != latest && !is_awaited[n] -> is_awaited[n] = true; to_visit[pending] = n; pending++
    :: else
    fi
}

/* A new cycle of waits passes through the node that moved last, whatever the others are doing. */
inline find_cycle() {
    for (at : 1 .. NODES) { is_awaited[at] = false };
    to_visit[0] = latest; pending = 1;
    do
    :: pending > 0 ->
        pending--; node = to_visit[pending]; at = using[node];
        if
        :: doing[node] == RECV && READER_WAITS(at) -> visit(writer_of[at])
        :: IS_SENDING(node) ->
            do
            :: IS_SENT_ON(at, node) -> if :: IS_FULL(at) -> visit(reader_of[at]) :: else fi; at++
            :: else -> break
            od
        :: else
        fi
    :: else -> break
    od
}

/* A `send` to a reader that has ended, or one of endless values to a reader that takes none. */
inline find_abandoned_send() {
    for (at : 0 .. LINKS - 1) {
        if
        :: WRITER_WAITS(at) && (doing[reader_of[at]] == ENDED || ignored[at] && fed[first_of[at]]) ->
            verdict = STUCK
        :: else
        fi
    }
}

/* Completes what `node` wants to do, if that is possible now, and makes it the `latest`. */
inline try_node() {
    at = using[node];
    if
    :: doing[node] == READY -> turn = node; latest = node
    :: doing[node] == RECV && unread[at] > 0 -> unread[at]--; turn = node; latest = node
    :: doing[node] == RECV && unread[at] == 0 && doing[writer_of[at]] == ENDED ->
        doing[node] = ENDED; latest = node
    :: IS_SENDING(node) ->
        do :: IS_SENT_ON(at, node) && !IS_FULL(at) -> at++ :: else -> break od;
        if
        :: IS_SENT_ON(at, node)
        :: else ->
            if :: doing[node] == SEND -> deliver(node) :: else fi;
            turn = node; latest = node
        fi
    :: else
    fi
}

inline step() {
    /* At depth 0 the value is on offer at once, and the writer waits until every reader has it. */
    if
    :: doing[latest] == SEND && depth_of[using[latest]] == 0 ->
        deliver(latest); doing[latest] = HAND_OVER
    :: else
    fi;
    find_cycle();
    find_abandoned_send();
    node = cursor; latest = 0;
    do
    :: verdict == RUNNING && latest == 0 && pending < NODES ->
        node = (node < NODES -> node + 1 : 1); pending++; try_node()
    :: else -> break
    od;
    if :: verdict == RUNNING && latest == 0 -> verdict = FINISHED :: else fi;
    cursor = latest; node = 0; at = 0; pending = 0
}

inline schedule() {
    do
    :: atomic {
        turn == 0 && verdict == RUNNING;
#ifdef ANY_ORDER
        cursor = 0; do :: cursor < NODES - 1 -> cursor++ :: break od;
#endif
        d_step { step() }
    }
    :: verdict != RUNNING -> break
    od;
    if
    :: verdict == STUCK ->
        for (at : 0 .. LINKS - 1) {
            if
            :: WRITER_WAITS(at) || READER_WAITS(at) ->
                if :: WRITER_WAITS(at) -> printf("blocked send: ") :: else -> printf("blocked recv: ") fi;
                describe(at)
            :: else
            fi
        };
        deadlock: false  /* Spin reports an invalid end state */
    :: else
    fi
}
