/*
 * connection.h
 *	  The bounds on how many clients are connected, and for how long.
 */
#ifndef HTTP_CONNECTION_H
#define HTTP_CONNECTION_H

#include <microhttpd.h>

#include "datatype/timestamp.h"

/*
 * How many may be open besides counter_rate.listen_connections, to be refused.
 */
#define SURPLUS_CONNECTIONS 64

typedef enum ConnectionWait
{
	AWAIT_CLIENT,  /* for counter_rate.listen_timeout from now */
	AWAIT_REQUEST, /* the next one */
	AWAIT_SERVER   /* for as long as that takes */
} ConnectionWait;

/* The library's MHD_NotifyConnectionCallback. */
extern void connection_notify(void *arg, struct MHD_Connection *handle,
							  void **context,
							  enum MHD_ConnectionNotificationCode event);

extern void connection_await(struct MHD_Connection *handle,
							 ConnectionWait wait);

/* The client has shown a valid token, so no newcomer ends its request. */
extern void connection_trust(struct MHD_Connection *handle);

/* Whether it came when there was no room, and is only to be told so. */
extern bool connection_is_surplus(struct MHD_Connection *handle);

/* The request is being answered before its body is read. */
extern void connection_linger(struct MHD_Connection *handle);

extern bool connection_client_has_left(struct MHD_Connection *handle);

/* End those that are overdue.  Return when to call again. */
extern TimestampTz connections_advance(void);

#endif
