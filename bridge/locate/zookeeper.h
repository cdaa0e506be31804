/* What HBase publishes in ZooKeeper. */
#pragma once

#include "bridge/cluster.h"
#include "common/slice.h"

/* Connects, reads and closes, blocking for a few seconds at most. With no session to keep, a
 * ZooKeeper restart is nothing to us. Returns: the interned value, or NULL with @error. */
const char *hbr_zookeeper_read (const HbrClusterOptions *options, HbrFact fact, GError **error);

/* Returns: (nullable): the interned value in a znode's contents. */
const char *hbr_znode_parse (HbrFact fact, HbrSlice contents);
