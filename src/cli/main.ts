#!/usr/bin/env node
import { runBundle } from '../platform/bundle.js';

runBundle('command');
