import { serveInThread } from '../stream/thread/serve.js';
import { create } from './consumer.js';

serveInThread({ create });
