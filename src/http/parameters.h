/*
 * parameters.h
 *	  The listener's parameters, which a build without it knows too.
 */
#ifndef HTTP_PARAMETERS_H
#define HTTP_PARAMETERS_H

typedef struct ListenAddress
{
	bool tls;
	char host[256]; /* an IPv6 address has no brackets */
	char port[8];
} ListenAddress;

extern char *listen_url;
extern int listen_connections;
extern int listen_timeout; /* in milliseconds */
extern int queue_timeout;  /* likewise */
extern int max_readers;

/* Define the parameters and, if they ask for one, register the listener. */
extern void listener_install(void);

/* Read "http[s]://host[:port]".  Return false if it is anything else. */
extern bool listen_address_parse(const char *url, ListenAddress *address);

#endif
