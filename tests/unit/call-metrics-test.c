/* The bound on the label "table", which would take minutes to reach with real tables. */

#include "server/core/call-metrics.h"

#include "bridge/base/session.h"
#include "bridge/locate/cache.h"

#define N_THREADS 4
#define N_TABLES 250

/* Makes a call to each real table, and to as many that are not. */
static gpointer
call_tables (gpointer session)
{
  const HbrCall call = { .caller.session = session };

  for (guint i = 0; i < 2 * N_TABLES; i++)
    {
      g_autofree char *text = g_strdup_printf ("%s%u", i % 2 == 0 ? "invented" : "real", i / 2);
      HbrSlice name = hbr_slice_from_text (text);

      hbr_call_metrics_add_to_table (&call, 1, name, hbr_slice_hash (name, 0));
    }
  return NULL;
}

static void
test_the_first_real_tables_get_labels (void)
{
  HbrCluster cluster = { .regions = hbr_region_cache_new () };
  HbrSession session = { .cluster = &cluster };
  GThread *threads[N_THREADS];
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < N_TABLES; i++)
    {
      g_autofree char *name = g_strdup_printf ("real%u", i);
      g_autoptr (HbrRegion) region
          = hbr_region_copy (&(HbrRegion){ .table = hbr_slice_from_text (name) });

      hbr_region_cache_insert (cluster.regions, region);
    }
  for (guint i = 0; i < N_THREADS; i++)
    threads[i] = g_thread_new (NULL, call_tables, &session);
  for (guint i = 0; i < N_THREADS; i++)
    g_thread_join (threads[i]);
  hbr_region_cache_free (cluster.regions);

  hbr_metrics_write (text, TRUE);
  g_assert_null (strstr (text->str, "invented"));
  g_assert_null (strstr (text->str, "real200"));
  g_assert_nonnull (strstr (text->str, "\nhbridge_table_calls_total{table=\"real199\"} 4\n"));
  g_assert_nonnull (strstr (text->str, "\nhbridge_table_calls_total{table=\"(other)\"} 1200\n"));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/call-metrics/table-labels", test_the_first_real_tables_get_labels);
  return g_test_run ();
}
