/* Links: one client's connections to HBase, one for each server, service and user, each carrying
 * many calls at once. They open on demand and close when long idle. */
#pragma once

#include "bridge/locate/region.h"
#include "bridge/rpc/frame.h"
#include "bridge/rpc/service.h"

typedef struct HbrLinks HbrLinks;

HbrLinks *hbr_links_new (void);
void hbr_links_close (HbrClient *client);
void hbr_links_free (HbrLinks *links);

typedef struct
{
  HbrLinkKey to;
  HbrRequestFrame frame; /* packed before hbr_link_call () returns */
  const ProtobufCMessageDescriptor *response_type;
  HbrRegion *region; /* (nullable): watched, should the server fall silent */
} HbrRpc;

/* All of it is valid during the callback. */
typedef struct
{
  gconstpointer message;
  HbrSlice cells;
  HbrArena *arena;
} HbrReply;

/* @reply is NULL with @error. */
typedef void (*HbrReplyFunc) (const HbrReply *reply, const GError *error, gpointer data);

/* One attempt. It fails with HBR_ERROR_NOT_SERVING if it never left, HBR_ERROR_LOST if it may
 * have, or the server's exception. @callback may be NULL. */
void hbr_link_call (HbrClient *client, const HbrRpc *rpc, HbrReplyFunc callback, gpointer data);

/* Gives up on the calls that wait for @region from its server, as it now lives elsewhere. */
void hbr_links_abandon_region (HbrClient *client, const HbrRegion *region);

guint hbr_link_key_hash (gconstpointer key);
gboolean hbr_link_key_equal (gconstpointer a, gconstpointer b);
