#include "bridge/locate/discovery.h"

#include "bridge/client.h"
#include "bridge/locate/zookeeper.h"
#include "bridge/rpc/link.h"

#include <registry.pb-c.h>

#define REGISTRY_TIMEOUT_US (2 * HBR_SECONDS)

/* However many callers retry, a fact is asked for no more often than this. */
#define MIN_INTERVAL_US (50 * HBR_MS)

typedef struct
{
  HbrFactFunc callback;
  gpointer data;
} Waiter;

/* One fact's question. All who ask while it is open share the answer. */
typedef struct
{
  HbrClient *client;
  HbrFact fact;
  GArray *waiters; /* (nullable): NULL unless the question is open */
  HbrTask start;
  gint64 answered_us;
  guint servers_tried;
  const char *value;
  GError *error;
} Question;

struct HbrDiscovery
{
  Question questions[HBR_N_FACTS];
  GStrv bootstrap; /* (nullable) */
  guint preferred; /* index of the bootstrap server to ask */
};

static const struct
{
  const char *method;
  const ProtobufCMessageDescriptor *response_type;
  const char *subject;
} registry_calls[] = {
  [HBR_FACT_META_SERVER]
  = { "GetMetaRegionLocations", &pb__get_meta_region_locations_response__descriptor,
      "where hbase:meta is" },
  [HBR_FACT_MASTER]
  = { "GetActiveMaster", &pb__get_active_master_response__descriptor, "of an active master" },
  [HBR_FACT_CLUSTER_ID]
  = { "GetClusterId", &pb__get_cluster_id_response__descriptor, "the cluster's id" },
};

HbrDiscovery *
hbr_discovery_new (HbrClient *client, const HbrClusterOptions *options)
{
  HbrDiscovery *discovery = g_new0 (HbrDiscovery, 1);

  for (HbrFact fact = 0; fact < HBR_N_FACTS; fact++)
    discovery->questions[fact] = (Question){ .client = client, .fact = fact };
  if (options->bootstrap != NULL)
    discovery->bootstrap = g_strsplit (options->bootstrap, ",", -1);
  return discovery;
}

void
hbr_discovery_free (HbrDiscovery *discovery)
{
  g_strfreev (discovery->bootstrap);
  g_free (discovery);
}

static void
answer (gpointer data)
{
  Question *question = data;
  g_autoptr (GArray) waiters = g_steal_pointer (&question->waiters);
  g_autoptr (GError) error = g_steal_pointer (&question->error);

  question->answered_us = g_get_monotonic_time ();
  for (guint i = 0; i < waiters->len; i++)
    {
      const Waiter *waiter = &g_array_index (waiters, Waiter, i);

      waiter->callback (question->value, error, waiter->data);
    }
}

static void
ask_zookeeper (gpointer data)
{
  Question *question = data;

  question->value
      = hbr_zookeeper_read (question->client->options, question->fact, &question->error);
}

static const char *
read_registry_response (HbrFact fact, gconstpointer response)
{
  const Pb__ServerName *server = NULL;

  if (fact == HBR_FACT_CLUSTER_ID)
    return g_intern_string (((const Pb__GetClusterIdResponse *)response)->cluster_id);
  if (fact == HBR_FACT_MASTER)
    server = ((const Pb__GetActiveMasterResponse *)response)->server_name;
  else
    {
      const Pb__GetMetaRegionLocationsResponse *meta = response;

      for (gsize i = 0; i < meta->n_meta_locations; i++)
        if (meta->meta_locations[i]->region_info->replica_id == 0)
          server = meta->meta_locations[i]->server_name;
    }
  return server != NULL ? hbr_address_join (server->host_name, server->port) : NULL;
}

static void ask_registry (Question *question);

static void
on_registry_reply (const HbrReply *reply, const GError *error, gpointer data)
{
  Question *question = data;
  HbrDiscovery *discovery = question->client->discovery;
  guint n_servers = g_strv_length (discovery->bootstrap);

  question->value = reply != NULL ? read_registry_response (question->fact, reply->message) : NULL;
  if (question->value == NULL)
    {
      discovery->preferred = (discovery->preferred + 1) % n_servers;
      if (++question->servers_tried < n_servers)
        {
          ask_registry (question);
          return;
        }
      question->error = error != NULL
                            ? g_error_copy (error)
                            : g_error_new (HBR_ERROR, HBR_ERROR_NOT_SERVING,
                                           "IOException: no bootstrap server (%s) knows %s",
                                           question->client->options->bootstrap,
                                           registry_calls[question->fact].subject);
    }
  answer (question);
}

static void
ask_registry (Question *question)
{
  HbrDiscovery *discovery = question->client->discovery;
  Pb__EmptyMsg request = PB__EMPTY_MSG__INIT;
  HbrRpc rpc = {
    .to
    = { g_intern_string (discovery->bootstrap[discovery->preferred]), NULL, HBR_SERVICE_REGISTRY },
    .frame = { .method = registry_calls[question->fact].method,
               .message = &request,
               .timeout_us = REGISTRY_TIMEOUT_US },
    .response_type = registry_calls[question->fact].response_type,
  };

  hbr_link_call (question->client, &rpc, on_registry_reply, question);
}

static void
ask (gpointer data)
{
  Question *question = data;

  question->servers_tried = 0;
  if (question->client->discovery->bootstrap != NULL)
    ask_registry (question);
  else
    hbr_loop_offload (question->client->loop, ask_zookeeper, answer, question);
}

void
hbr_client_discover (HbrClient *client, HbrFact fact, HbrFactFunc callback, gpointer data)
{
  Question *question = &client->discovery->questions[fact];
  Waiter waiter = { callback, data };

  if (question->waiters == NULL)
    {
      question->waiters = g_array_new (FALSE, FALSE, sizeof (Waiter));
      hbr_task_schedule (&question->start, client->loop, question->answered_us + MIN_INTERVAL_US,
                         ask, question);
    }
  g_array_append_val (question->waiters, waiter);
}
