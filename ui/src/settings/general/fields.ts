// Keys at the top of the file that both General and a recipe ask for.

import { fieldsOf } from '../../form/schema';

export const HEARTBEAT_FIELDS = fieldsOf({
  required: ['url'],
  properties: {
    url: { title: 'Address', format: 'secret', description: 'The address to ping that the service gave you.' },
    every: { title: 'Send every', format: 'duration', default: '5m', description: 'Let the service wait longer than this.' },
  },
});

export const REGION_FIELDS = fieldsOf({
  properties: {
    region: {
      title: 'Country',
      examples: ['US'],
      description: 'Two letters, for phone numbers that have no country code. The system’s unless set.',
    },
  },
});
