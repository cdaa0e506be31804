/* One protobuf call to the master or to a named server, sent again after transient errors until
 * its deadline. A call whose reply was lost is sent again too, so changes need nonces.
 * A named server is not asked again once it is unreachable or has lost the region. */
#pragma once

#include "bridge/cluster.h"
#include "bridge/rpc/proto.h"
#include "bridge/rpc/service.h"

typedef struct
{
  HbrLinkKey to; /* a NULL server means the active master, which is found and followed */
  const char *method;
  gconstpointer message; /* packed before hbr_request_send () returns */
  const ProtobufCMessageDescriptor *response_type;
  gboolean changes;   /* so failing after a lost reply is an unknown outcome */
  gint64 deadline_us; /* monotonic; see hbr_client_new_deadline () */
} HbrRequest;

/* @response is valid during the callback; NULL with @error. */
typedef void (*HbrResponseFunc) (gconstpointer response, const GError *error, gpointer data);

void hbr_request_send (HbrClient *client, const HbrRequest *request, HbrResponseFunc callback,
                       gpointer data);
