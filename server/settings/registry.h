/* Where to ask for HBase: ZooKeeper or bootstrap servers, chosen as HBase's own client chooses. */
#pragma once

#include "server/settings/settings.h"
#include "server/settings/site.h"

/* Leaves exactly one of cluster.zookeeper and cluster.bootstrap set, as "host:port,...". */
gboolean hbr_registry_resolve (HbrSettings *settings, const HbrSite *site, GError **error);
