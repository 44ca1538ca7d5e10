<main><h1>Waybill</h1></main>
