#include "bridge/admin/status.h"

#include "bridge/admin/rpc.h"

#include <admin.pb-c.h>

typedef struct
{
  HbrClusterStatusFunc callback;
  gpointer data;
} Reading;

HbrRegionLoad
hbr_region_load_from_message (const Pb__RegionLoad *message)
{
  return (HbrRegionLoad){
    .name = hbr_proto_slice (message->region_specifier->value),
    .n_stores = (gint32)message->stores,
    .n_store_files = (gint32)message->storefiles,
    .store_files_mb = (gint32)message->storefile_size_mb,
    .uncompressed_mb = (gint32)message->store_uncompressed_size_mb,
    .memstore_mb = (gint32)message->mem_store_size_mb,
    .store_file_index_kb = (gint64)message->storefile_index_size_kb,
    .n_reads = (gint64)message->read_requests_count,
    .n_filtered_reads = (gint64)message->filtered_read_requests_count,
    .n_writes = (gint64)message->write_requests_count,
    .root_index_kb = (gint32)message->root_index_size_kb,
    .static_index_kb = (gint32)message->total_static_index_size_kb,
    .static_bloom_kb = (gint32)message->total_static_bloom_size_kb,
    .n_compacting_cells = (gint64)message->total_compacting_kvs,
    .n_compacted_cells = (gint64)message->current_compacted_kvs,
    .n_store_references = message->store_ref_count,
    .complete_sequence_id = (gint64)message->complete_sequence_id,
    .major_compaction_time_ms = (gint64)message->last_major_compaction_ts,
    .locality = message->data_locality,
  };
}

static HbrServerLoad
read_name (const Pb__ServerName *name)
{
  return (HbrServerLoad){ .name = { name->host_name, (gint32)name->port },
                          .start_code = (gint64)name->start_code };
}

static const HbrServerLoad *
read_names (HbrArena *arena, Pb__ServerName *const *names, gsize count)
{
  HbrServerLoad *servers = hbr_arena_new (arena, HbrServerLoad, count);

  for (gsize i = 0; i < count; i++)
    servers[i] = read_name (names[i]);
  return servers;
}

static void
read_coprocessors (HbrArena *arena, Pb__Coprocessor *const *coprocessors, gsize count,
                   HbrServerLoad *server)
{
  const char **names = hbr_arena_new (arena, const char *, count);

  for (gsize i = 0; i < count; i++)
    names[i] = coprocessors[i]->name;
  server->coprocessors = names;
  server->n_coprocessors = count;
}

static HbrServerLoad
read_live_server (HbrArena *arena, const Pb__LiveServerInfo *info)
{
  const Pb__ServerLoad *load = info->server_load;
  HbrRegionLoad *regions = hbr_arena_new (arena, HbrRegionLoad, load->n_region_loads);
  HbrServerLoad server = read_name (info->server);

  server.n_requests = (gint64)load->total_number_of_requests;
  server.requests_per_second = (gint64)load->number_of_requests;
  server.used_heap_mb = (gint32)load->used_heap_mb;
  server.max_heap_mb = (gint32)load->max_heap_mb;
  server.regions = regions;
  for (gsize i = 0; i < load->n_region_loads; i++)
    regions[server.n_regions++] = hbr_region_load_from_message (load->region_loads[i]);
  read_coprocessors (arena, load->coprocessors, load->n_coprocessors, &server);
  return server;
}

static HbrTransition
read_transition (const Pb__RegionInTransition *in)
{
  const ProtobufCEnumValue *state = protobuf_c_enum_descriptor_get_value (
      &pb__region_state__state__descriptor, (int)in->region_state->state);

  return (HbrTransition){ hbr_proto_slice (in->spec->value),
                          state != NULL ? state->name : "UNKNOWN",
                          (gint64)in->region_state->stamp };
}

static HbrClusterStatus
read_status (HbrArena *arena, const Pb__ClusterStatus *in)
{
  HbrServerLoad *live = hbr_arena_new (arena, HbrServerLoad, in->n_live_servers);
  HbrTransition *transitions = hbr_arena_new (arena, HbrTransition, in->n_regions_in_transition);
  HbrClusterStatus status = {
    .version = in->hbase_version != NULL ? in->hbase_version->version : "",
    .live = live,
    .n_live = in->n_live_servers,
    .dead = read_names (arena, in->dead_servers, in->n_dead_servers),
    .n_dead = in->n_dead_servers,
    .master = in->master != NULL ? read_name (in->master) : (HbrServerLoad){ .name.host = "" },
    .backup_masters = read_names (arena, in->backup_masters, in->n_backup_masters),
    .n_backup_masters = in->n_backup_masters,
    .transitions = transitions,
    .n_transitions = in->n_regions_in_transition,
  };

  for (gsize i = 0; i < status.n_live; i++)
    live[i] = read_live_server (arena, in->live_servers[i]);
  for (gsize i = 0; i < status.n_transitions; i++)
    transitions[i] = read_transition (in->regions_in_transition[i]);
  read_coprocessors (arena, in->master_coprocessors, in->n_master_coprocessors, &status.master);
  return status;
}

static void
on_response (gconstpointer message, const GError *error, gpointer data)
{
  g_autofree Reading *reading = data;
  g_auto (HbrArena) arena = { 0 };

  if (error != NULL)
    {
      reading->callback (NULL, error, reading->data);
      return;
    }

  const Pb__GetClusterStatusResponse *response = message;
  HbrClusterStatus status = read_status (&arena, response->cluster_status);
  reading->callback (&status, NULL, reading->data);
}

void
hbr_admin_read_status (const HbrCaller *caller, HbrDetail detail, HbrClusterStatusFunc callback,
                       gpointer data)
{
  Pb__GetClusterStatusRequest request = PB__GET_CLUSTER_STATUS_REQUEST__INIT;
  Pb__Option options[] = { PB__OPTION__HBASE_VERSION,        PB__OPTION__LIVE_SERVERS,
                           PB__OPTION__DEAD_SERVERS,         PB__OPTION__MASTER,
                           PB__OPTION__BACKUP_MASTERS,       PB__OPTION__MASTER_COPROCESSORS,
                           PB__OPTION__REGIONS_IN_TRANSITION };
  Reading reading = { callback, data };

  request.options = options;
  request.n_options = detail == HBR_DETAIL_FULL ? G_N_ELEMENTS (options) : 1;
  hbr_admin_ask_master (caller, "GetClusterStatus", &request,
                        &pb__get_cluster_status_response__descriptor, on_response,
                        g_memdup2 (&reading, sizeof reading));
}
