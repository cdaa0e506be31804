#include "bridge/order/turns.h"

#include "bridge/client.h"

typedef enum
{
  KIND_BLIND,     /* puts and deletes: any order of them is one that could have happened */
  KIND_READING,   /* increments, appends and conditional puts, which HBase's row lock orders */
  KIND_EXCLUSIVE, /* a conditional delete, which is both */
} Kind;

struct HbrTurns
{
  GMutex lock;
  GHashTable *rows; /* a set of Row, while they have writes in flight */
};

typedef struct HbrRowTurn
{
  guint64 hash; /* first, as it is the key */
  Kind kind;
  guint n_in_turn;
  GQueue waiting; /* of Waiter */
} Row;

typedef struct
{
  Kind kind;
  HbrBatch *batch;
  HbrFunc on_turn;
} Waiter;

HbrTurns *
hbr_turns_new (void)
{
  HbrTurns *turns = g_new (HbrTurns, 1);

  g_mutex_init (&turns->lock);
  turns->rows = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  return turns;
}

void
hbr_turns_free (HbrTurns *turns)
{
  g_hash_table_unref (turns->rows);
  g_mutex_clear (&turns->lock);
  g_free (turns);
}

static Kind
get_kind (const HbrOp *op)
{
  if (op->condition != NULL && op->footprint.deletes != 0)
    return KIND_EXCLUSIVE;
  return op->condition != NULL || op->counts ? KIND_READING : KIND_BLIND;
}

static gboolean
try_to_join (Row *row, Kind kind)
{
  if (row->n_in_turn > 0 && (kind != row->kind || kind == KIND_EXCLUSIVE))
    return FALSE;
  row->kind = kind;
  row->n_in_turn++;
  return TRUE;
}

static Row *
get_row (HbrTurns *turns, guint64 hash)
{
  Row *row = g_hash_table_lookup (turns->rows, &hash);

  if (row == NULL)
    {
      row = g_new (Row, 1);
      *row = (Row){ .hash = hash };
      g_hash_table_add (turns->rows, row);
    }
  return row;
}

guint
hbr_turns_enter (HbrOp **ops, guint n_ops, HbrFunc on_turn)
{
  HbrBatch *batch = ops[0]->batch;
  HbrTurns *turns = batch->client->cluster->turns;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&turns->lock);
  guint n_entered = 0;

  for (guint i = 0; i < n_ops; i++)
    {
      HbrOp *op = ops[i];
      Row *row = get_row (turns, op->row_hash);

      /* A batch's writes are of one kind, so those to a row all go, or all stay. */
      gboolean follows = n_entered > 0 && ops[n_entered - 1]->turn == row;
      if (op->turn != NULL
          || ((follows || row->waiting.length == 0) && try_to_join (row, get_kind (op))))
        {
          op->turn = row;
          ops[n_entered++] = op;
        }
    }
  if (n_entered > 0)
    return n_entered;

  Waiter waiter = { get_kind (ops[0]), batch, on_turn };
  ops[0]->turn = get_row (turns, ops[0]->row_hash);
  g_queue_push_tail (&ops[0]->turn->waiting, g_memdup2 (&waiter, sizeof waiter));
  return 0;
}

/* The longest waiter goes next, with all others of its kind. */
static void
pass_turn (Row *row)
{
  for (GList *node = row->waiting.head, *next; node != NULL; node = next)
    {
      Waiter *waiter = node->data;

      next = node->next;
      if (try_to_join (row, waiter->kind))
        {
          hbr_loop_post (waiter->batch->client->loop, waiter->on_turn, waiter->batch);
          g_queue_delete_link (&row->waiting, node);
          g_free (waiter);
        }
    }
}

void
hbr_turns_leave (HbrOp *op)
{
  Row *row = g_steal_pointer (&op->turn);

  if (row == NULL)
    return;

  HbrTurns *turns = op->batch->client->cluster->turns;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&turns->lock);

  if (--row->n_in_turn == 0)
    pass_turn (row);
  if (row->n_in_turn == 0)
    g_hash_table_remove (turns->rows, row);
}
