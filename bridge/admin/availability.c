/* Whether a table is ready for use. */
#include "bridge/admin/admin.h"
#include "bridge/scan/meta.h"

typedef struct
{
  HbrCaller caller;
  HbrSlice table;
  const HbrSlice *split_keys;
  gsize n_split_keys;
  HbrAnswerFunc callback;
  gpointer data;
} Check;

static void
answer (Check *check, gboolean available, const GError *error)
{
  check->callback (available, error, check->data);
  g_free (check);
}

static gboolean
are_available (const Check *check, const GPtrArray *regions)
{
  g_autoptr (GHashTable) starts = g_hash_table_new (hbr_slice_key_hash, hbr_slice_key_equal);

  for (guint i = 0; i < regions->len; i++)
    {
      HbrRegion *region = regions->pdata[i];

      if (!hbr_region_is_open (region))
        return FALSE;
      if (region->start_key.length > 0)
        g_hash_table_add (starts, &region->start_key);
    }
  for (gsize i = 0; i < check->n_split_keys; i++)
    if (!g_hash_table_remove (starts, &check->split_keys[i]))
      return FALSE;
  return regions->len > 0;
}

static void
on_regions (GPtrArray *regions, const GError *error, gpointer data)
{
  answer (data, error == NULL && are_available (data, regions), error);
}

static void
on_state (HbrTableState state, const GError *error, gpointer data)
{
  Check *check = data;

  if (error == NULL && state == HBR_TABLE_ENABLED)
    hbr_meta_list_regions (&check->caller, check->table, on_regions, check);
  else
    answer (check, FALSE, error);
}

void
hbr_admin_is_table_available (const HbrCaller *caller, HbrSlice table, const HbrSlice *split_keys,
                              gsize n_split_keys, HbrAnswerFunc callback, gpointer data)
{
  Check *check = g_new (Check, 1);

  *check = (Check){ *caller, table, split_keys, n_split_keys, callback, data };
  hbr_meta_read_table_state (caller, table, on_state, check);
}
