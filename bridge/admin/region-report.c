/* Lists a table's regions, and asks each of their servers once for its regions' load. The master's
 * figures would be some seconds old, and would cover every table. */
#include "bridge/admin/messages.h"
#include "bridge/admin/regions.h"
#include "bridge/admin/rpc.h"
#include "bridge/admin/target.h"
#include "bridge/admin/visit.h"

typedef struct
{
  HbrCaller caller;
  GPtrArray *primaries; /* (nullable): keeps the reports' regions alive */
  HbrArena arena;
  HbrRegionReport *reports;
  gsize n_reports;
  GHashTable *reports_by_name;
  HbrRegionReportsFunc callback;
  gpointer data;
} Listing;

static void
finish (const GError *error, gpointer data)
{
  g_autofree Listing *listing = data;

  listing->callback (listing->reports, listing->n_reports, error, listing->data);
  g_hash_table_unref (listing->reports_by_name);
  g_clear_pointer (&listing->primaries, g_ptr_array_unref);
  hbr_arena_clear (&listing->arena);
}

static void
add_load (Listing *listing, const Pb__RegionLoad *message)
{
  HbrRegionLoad *load = hbr_arena_new (&listing->arena, HbrRegionLoad, 1);

  *load = hbr_region_load_from_message (message);

  HbrRegionReport *report = g_hash_table_lookup (listing->reports_by_name, &load->name);
  if (report != NULL)
    {
      load->name = report->region->name; /* which outlives @message */
      report->load = load;
    }
}

static void
on_loads (gconstpointer message, const GError *error, gpointer data)
{
  const Pb__GetRegionLoadResponse *response = message;
  HbrVisit *visit = data;

  for (gsize i = 0; error == NULL && i < response->n_region_loads; i++)
    add_load (visit->data, response->region_loads[i]);

  /* The list matters most when a server is down. */
  hbr_visit_end (visit, error != NULL && !hbr_error_can_retry (error) ? error : NULL);
}

static void
ask_for_loads (HbrVisit *visit)
{
  g_auto (HbrArena) arena = { 0 };
  Pb__GetRegionLoadRequest request = PB__GET_REGION_LOAD_REQUEST__INIT;

  request.table_name = hbr_table_name_to_message (&arena, visit->region->table);
  hbr_admin_ask_server (&visit->caller, visit->region->server, "GetRegionLoad", &request,
                        &pb__get_region_load_response__descriptor, on_loads, visit);
}

static void
on_target (const HbrTarget *target, const GError *error, gpointer data)
{
  Listing *listing = data;

  if (error != NULL)
    {
      finish (error, listing);
      return;
    }

  g_autoptr (GPtrArray) regions = hbr_regions_with_replicas (target->regions);
  g_autoptr (GHashTable) servers = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) one_per_server = g_ptr_array_new ();

  listing->primaries = g_ptr_array_ref (target->regions);
  listing->reports = hbr_arena_new (&listing->arena, HbrRegionReport, regions->len);
  listing->n_reports = regions->len;
  for (guint i = 0; i < regions->len; i++)
    {
      HbrRegion *region = regions->pdata[i];

      listing->reports[i] = (HbrRegionReport){ .region = region };
      g_hash_table_insert (listing->reports_by_name, &region->name, &listing->reports[i]);
      if (hbr_region_is_open (region) && g_hash_table_add (servers, (gpointer)region->server))
        g_ptr_array_add (one_per_server, region);
    }
  hbr_visit_regions (&listing->caller, one_per_server, ask_for_loads, finish, listing);
}

void
hbr_admin_report_regions (const HbrCaller *caller, HbrSlice table, HbrRegionReportsFunc callback,
                          gpointer data)
{
  Listing *listing = g_new (Listing, 1);

  *listing = (Listing){
    .caller = *caller,
    .reports_by_name = g_hash_table_new (hbr_slice_key_hash, hbr_slice_key_equal),
    .callback = callback,
    .data = data,
  };
  hbr_target_find (caller, &(HbrTargetQuery){ .name = table, .check = HBR_TARGET_ENABLED },
                   on_target, listing);
}
