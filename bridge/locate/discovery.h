/* The state behind hbr_client_discover (). */
#pragma once

#include "bridge/cluster.h"

typedef struct HbrDiscovery HbrDiscovery;

HbrDiscovery *hbr_discovery_new (HbrClient *client, const HbrClusterOptions *options);
void hbr_discovery_free (HbrDiscovery *discovery);
