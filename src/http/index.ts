// The HTTP client of the web, Confluence and OData sources and of embedders: credentials, pacing,
// limits and errors that name a remedy.

export { createHttpClient, USER_AGENT } from './client';
export type { HttpClient, HttpOptions, HttpRequest, JsonRequest } from './client';
export type { Reply, ReplyHead } from './exchange';
export { createPagingGuard } from './paging';
export { inParallel } from './parallel';
export {
  expectData,
  isOk,
  isRedirect,
  jsonOf,
  loginPage,
  mediaTypeOf,
  statusError,
  textOf,
} from './replies';
export { isHttp, parseHttpUrl, shown } from './url';
