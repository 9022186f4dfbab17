// Package ui serves the web view on the loopback address. It turns what internal/view returns into HTML, and decides
// nothing about the fleet itself.
//
// A page is a function from a request to a template and its data. A GET renders it once. The page's script then
// opens a WebSocket to the same URL, over which the page is sent again whenever its HTML changes. Parts that are
// slow to read, such as logs, are read only for the WebSocket, so they never delay a page.
//
// The templates, the style sheet and the script are embedded, and need no build step. The only library is
// idiomorph, which applies new HTML to a page without losing its focus or its scroll position. The file in assets
// is dist/idiomorph.min.js from its npm package.
package ui
